import json
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sealcast.errors import BadInput
from sealcast.support.files import MAX_JSON_DEPTH, cache_dir, parse_json, read_json, write_atomically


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


@pytest.mark.parametrize(
    "text", [r'"cut \ud83d"', r'"\ud83d\ude00"', r'"\\ud83d"', f"[{2**256}, 0.1, 1e999]"]
)
def test_json_reads_as_pythons_own_parser_reads_it(text):
    assert parse_json(text) == parse_json(text.encode("utf-8-sig")) == json.loads(text)


@pytest.mark.parametrize("start", ["[", r'["\ud83d",'])
def test_deep_json_never_reaches_pythons_own_parser(start):
    with pytest.raises(ValueError, match="nested"):
        parse_json(start + "[" * 1_000_000, parse_int=str)


@pytest.mark.parametrize(
    ("text", "line"), [("", 1), ('{\n"a": 1,\n"b": }', 3), ("9" * 5000, 1)], ids=range(3)
)
def test_broken_json_is_refused_with_its_line(tmp_path, text, line):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(BadInput, match=f"line {line}: not JSON"):
        read_json(tmp_path / "a.json")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have cache folders of their own")
def test_where_the_cache_is(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("SEALCAST_CACHE", raising=False)
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    assert cache_dir() == tmp_path / ".cache" / "sealcast"
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "xdg"))
    assert cache_dir() == tmp_path / "xdg" / "sealcast"
    monkeypatch.setenv("SEALCAST_CACHE", str(tmp_path / "own"))
    assert cache_dir() == tmp_path / "own"
