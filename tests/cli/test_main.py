import subprocess
import sys

import pytest

from sealcast.cli.main import COMMANDS, build_parser
from sealcast.cli.render.output import print_table
from tests.support.cli import sealcast


def test_help_imports_nothing_heavy_for_any_command():
    code = (
        "import sys; from sealcast.cli.main import COMMANDS, build_parser\n"
        "for group in COMMANDS.values():\n  for name in group: build_parser(name).format_help()\n"
        "print(*sorted({'numpy', 'fastapi', 'httpx', 'eth_account', 'pydantic'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout.split() == []


@pytest.mark.parametrize("command", [name for group in COMMANDS.values() for name in group])
def test_an_unknown_flag_gets_one_line_and_exit_2(command):
    result = sealcast(command, "--no-such-flag")
    assert (result.code, result.out, result.err.count("\n")) == (2, "", 1)


def test_other_peoples_text_cannot_drive_the_terminal(capsys):
    print_table(["Agent"], [["\x1b[2Jevil\n\u202ename"]])
    assert capsys.readouterr().out.splitlines()[2] == r"\x1b[2Jevil\n\u202ename"


def test_a_hint_in_an_error_names_the_program_as_it_was_started(tmp_path, monkeypatch):
    monkeypatch.setenv("SEALCAST_PROGRAM", "scripts/run")
    (tmp_path / "notes.txt").write_text("no bundle")
    assert "`scripts/run export` writes one" in sealcast("verify", tmp_path / "notes.txt").err


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        ("leaderboard", "folder or URL, as in `sealcast leaderboard 'my league'`"),
        ("compare ann bob", "folder or URL, as in `sealcast compare A B 'my league'`"),
        ("round show 1", "folder, by adding `--config 'my league'`"),
    ],
)
def test_above_a_league_s_folder_the_first_advice_is_to_name_it(tmp_path, monkeypatch, words, advice):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SEALCAST_RPC", raising=False)
    (tmp_path / "my league").mkdir()
    (tmp_path / "my league" / "league.toml").touch()
    assert f"{advice}; or name a node" in sealcast(*words.split()).err
    assert sealcast(*words.split(), "--league", 1).err.startswith("sealcast: name a node")


def test_a_flag_of_seconds_takes_a_span_as_the_config_does():
    for written, seconds in (("0", 0), ("90", 90), ("7d", 604_800), ("1h 30m", 5400)):
        arguments = build_parser("keeper").parse_args(["keeper", "--publish-every", written])
        assert arguments.publish_every == seconds
    for written in ("soon", "1.5", "400d"):
        result = sealcast("keeper", "--publish-every", written)
        assert (result.code, "write it like 90, 15m or 7d" in result.err) == (2, True)


@pytest.mark.parametrize("command", ["verify", "serve", "study"])
def test_an_address_without_its_scheme_is_told_to_add_one(command):
    result = sealcast(command, "127.0.0.1:8700")
    assert result.code == 2 and "write http://127.0.0.1:8700" in result.err
