"""What `demo` and `replay` share: the output folder, progress, and the closing lines."""

import argparse
import gc
import shlex
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from sealcast.cli.options.common import add_json, whole_number
from sealcast.cli.render.output import note, program, say
from sealcast.cli.render.verification import print_verified_board
from sealcast.errors import BadInput

if TYPE_CHECKING:
    from sealcast.sandbox.script import Script

DEFAULT_SEED = 1
_QUIET_SECONDS = 2


def add_seed(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--seed", type=whole_number(0, 2**64), default=DEFAULT_SEED, metavar="N", help="default: %(default)s"
    )


def add_output(parser: argparse.ArgumentParser, command: str) -> None:
    add_seed(parser)
    default = Path("sealcast-out", command)
    parser.add_argument("--out", type=Path, default=default, metavar="DIR", help="default: %(default)s")
    add_json(parser)


class Progress:
    """A line for each new stage, and within a stage one every few seconds."""

    def __init__(self) -> None:
        self._stage, self._said_at = "", 0.0

    def __call__(self, line: str) -> None:
        stage = line.partition(" ")[0]
        if stage != self._stage or time.monotonic() - self._said_at >= _QUIET_SECONDS:
            self._stage, self._said_at = stage, time.monotonic()
            note(line)


@contextmanager
def fewer_collections() -> Iterator[None]:
    """Collecting garbage at Python's usual rate takes a twentieth of a local league's time."""
    usual = gc.get_threshold()
    gc.set_threshold(50_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def prepare_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BadInput(f"cannot use {folder} as the output folder: {error.strerror}") from None


def play_and_show(
    script: "Script", arguments: argparse.Namespace, facts: Mapping[str, object], remarks: Sequence[str]
) -> int:
    from sealcast.sandbox.play import play

    played = play(script, arguments.out, Progress())
    extra = {**facts, "bundle": played.bundle and str(played.bundle.resolve())}
    code = print_verified_board(played.verification, as_json=arguments.json, extra=extra)
    write = note if arguments.json else say
    for remark in remarks:
        write(remark)
    if played.bundle:
        bundle = shlex.quote(str(played.bundle))
        write("")
        write(f"Open the dashboard:  {program()} serve {bundle}")
        write(f"Check every number:  {program()} verify {bundle}")
    return code
