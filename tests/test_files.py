import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sealcast.errors import BadInput
from sealcast.support.files import MAX_JSON_DEPTH, parse_json, read_json, write_atomically


@given(st.text('[]{}"\\ab', max_size=200), st.integers(MAX_JSON_DEPTH - 3, MAX_JSON_DEPTH + 3))
def test_only_real_nesting_counts_towards_the_depth_limit(text, depth):
    document = text
    for _ in range(depth):
        document = [text, document]
    if depth <= MAX_JSON_DEPTH:
        assert parse_json(json.dumps(document)) == document
    else:
        with pytest.raises(ValueError, match="nested"):
            parse_json(json.dumps(document))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_reads_what_windows_saves(tmp_path, encoding):
    (tmp_path / "a.json").write_text('["é"]', encoding=encoding)
    assert read_json(tmp_path / "a.json") == ["é"]


def test_refuses_a_file_past_its_limit(tmp_path):
    (tmp_path / "a.json").write_text("[1, 2]")
    with pytest.raises(BadInput, match="larger than the limit"):
        read_json(tmp_path / "a.json", 5)


def test_a_private_file_is_its_owners_alone_and_no_draft_is_left(tmp_path):
    write_atomically(tmp_path / "home" / "secret", b"x", private=True)
    assert [path.stat().st_mode & 0o777 for path in tmp_path.rglob("*")] == [0o700, 0o600]
