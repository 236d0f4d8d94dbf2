import subprocess
import sys

import pytest

from sealcast.cli.main import COMMANDS
from sealcast.cli.output import print_table
from tests.support.cli import sealcast


def test_help_imports_nothing_heavy_for_any_command():
    code = (
        "import sys; from sealcast.cli.main import COMMANDS, build_parser\n"
        "for name in COMMANDS: build_parser(name).format_help()\n"
        "print(*sorted({'numpy', 'fastapi', 'httpx', 'eth_account', 'pydantic'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout.split() == []


@pytest.mark.parametrize("command", COMMANDS)
def test_an_unknown_flag_gets_one_line_and_exit_2(command):
    result = sealcast(command, "--no-such-flag")
    assert (result.code, result.out, result.err.count("\n")) == (2, "", 1)


def test_other_peoples_text_cannot_drive_the_terminal(capsys):
    print_table(["Agent"], [["\x1b[2Jevil\n\u202ename"]])
    assert capsys.readouterr().out.splitlines()[2] == r"\x1b[2Jevil\n\u202ename"
