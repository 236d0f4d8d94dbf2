"""What `demo` and `replay` share: the output folder, progress, and the closing lines."""

import argparse
import gc
import shlex
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from sealcast.cli.options.common import add_json, whole_number
from sealcast.cli.options.scoring import add_ranking
from sealcast.cli.render.output import note, print_json, program, say
from sealcast.cli.render.verification import print_problems, print_verified_board, verified_board_json
from sealcast.errors import BadInput

if TYPE_CHECKING:
    from sealcast.sandbox.play import Played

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
    add_ranking(parser)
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


@dataclass(frozen=True)
class Epilogue:
    """What to add to a played league's JSON, and to say under its board."""

    facts: Mapping[str, object]
    remarks: Sequence[str] = ()
    has_failed: bool = False


@dataclass(frozen=True)
class Show:
    play: Callable[[Path, Progress], "Played"]  # given the output folder
    epilogue: Callable[[], Epilogue]


def play_and_show(arguments: argparse.Namespace, main: Show, at_even_odds: Show | None = None) -> int:
    """A second league gets a folder within the first's, and a key within its JSON."""
    code, document = _play(arguments, main, arguments.out)
    if at_even_odds:
        (note if arguments.json else say)("")
        second_code, document["even_odds"] = _play(arguments, at_even_odds, arguments.out / "even-odds")
        code = max(code, second_code)
    if arguments.json:
        print_json(document)
    return code


def _play(arguments: argparse.Namespace, show: Show, folder: Path) -> tuple[int, dict[str, object]]:
    """Returns the exit code and, with --json, the document to print."""
    played, document = show.play(folder, Progress()), dict[str, object]()
    epilogue = show.epilogue()
    if arguments.json:
        document = verified_board_json(played.verification, arguments.ranking)
        document |= {**epilogue.facts, "bundle": played.bundle and str(played.bundle.resolve())}
        print_problems(played.verification, note)
    else:
        print_verified_board(played.verification, ranking=arguments.ranking)
    write = note if arguments.json else say
    for remark in epilogue.remarks:
        write(remark)
    if played.bundle:
        bundle = shlex.quote(str(played.bundle))
        write("")
        write(f"Open the dashboard:  {program()} serve {bundle}")
        write(f"Check every number:  {program()} verify {bundle}")
    return int(epilogue.has_failed or not played.verification.verified), document
