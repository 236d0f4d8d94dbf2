"""The examples that each release's manual printed, and a reader who follows them with today's code."""

import io
import re
import shlex
import shutil
from contextlib import ExitStack, redirect_stdout
from pathlib import Path
from typing import NamedTuple

from tests.compat.world import RELEASED, RELEASED_0_2, attempt, sealcast, service

# Commands that stay up, and the flags that keep each off its usual port.
_STAYING_UP = {
    ("dev", "chain"): ("--port", 0, "--beacon-port", 0),
    ("operator", "run"): ("--port", 0, "--interval", 0.3),
    ("relayer",): ("--port", 0),
    ("serve",): ("--port", 0),
    ("up",): ("--port", 0),
}


class Block(NamedTuple):
    language: str
    text: str


# Named as "0.1.0 docs/agents.md 3".
BLOCKS = {
    f"{folder.name} {name}": Block(language, text)
    for folder in (RELEASED, RELEASED_0_2)
    for name, language, text in re.findall(
        r"^## (.*?)\n\n```(\w+)\n(.*?)^```", (folder / "examples.md").read_text("utf-8"), re.M | re.S
    )
}


def copy_examples(release):
    """Puts the release's `examples/` here. Only the files that it changed are stored under its name."""
    for folder in (RELEASED, RELEASED_0_2):
        if folder.name <= release:
            shutil.copytree(folder / "examples", "examples", dirs_exist_ok=True)


def commands(text):
    return [shlex.split(line, comments=True) for line in text.splitlines() if line.strip()]


def run_python(text, **names):
    """Returns the lines that it prints."""
    with redirect_stdout(io.StringIO()) as printed:
        exec(text, names)
    return printed.getvalue().splitlines()


class Reader(ExitStack):
    """`blanks` has what to write in place of a word such as URL. Leaving the block stops what stays up."""

    def __init__(self, blanks=None, **variables):
        super().__init__()
        self.blanks, self.variables = dict(blanks or {}), variables

    def filled_in(self, text):
        for blank, value in self.blanks.items():
            text = re.sub(rf"(?<!\w){re.escape(blank)}(?!\w)", lambda _, value=value: str(value), text)
        return text

    def save(self, name, path=None):
        """With no `path`, the block's first line names its file."""
        text = BLOCKS[name].text
        Path(path or re.match(r"# (\S+)\n", text)[1]).write_text(self.filled_in(text))

    def follow(self, name, lines=slice(None)):
        """Runs a shell block's commands, or some of them, and returns each one's JSON."""
        chosen = [line for line in BLOCKS[name].text.splitlines() if line.strip()][lines]
        results = [self.run(line) for line in chosen]
        return [result for result in results if result is not None]

    def run(self, line):
        [words] = commands(self.filled_in(line))
        variables = {name: self.filled_in(str(value)) for name, value in self.variables.items()}
        match words:
            case ["export", setting]:
                self.variables.update([setting.split("=", 1)])
            case ["python", script]:
                return run_python(Path(script).read_text())
            case ["sealcast", "dev"]:
                pass  # The tests share one.
            case ["sealcast", *rest, ">", file]:
                code, printed, err = attempt(*rest, **variables)
                assert code == 0, err
                Path(file).write_text(printed)
            case ["sealcast", *rest]:
                for start, flags in _STAYING_UP.items():
                    if tuple(rest[: len(start)]) == start:
                        return self.enter_context(service(*rest, *flags, **variables))
                return sealcast(*rest, **variables)
            case _:
                raise AssertionError(f"cannot run {line}")
        return None
