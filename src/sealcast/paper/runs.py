"""Runs a spec and saves its records."""

import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from sealcast.errors import BadInput
from sealcast.llm.conversation import Model
from sealcast.paper.judge import Judge
from sealcast.paper.notes import Note, ignore
from sealcast.paper.record import (
    Record,
    StrategyFacts,
    save_record,
)
from sealcast.paper.spec import Spec
from sealcast.paper.strategies import BUILT_IN

if TYPE_CHECKING:
    from eth_account.signers.local import LocalAccount


def run_spec(
    spec: Spec, out: Path, account: "LocalAccount | None" = None, note: Note = ignore
) -> list[Record]:
    _check_writable(out)
    judge = Judge(spec.terms, spec.bars)
    records = []
    with ExitStack() as stack:
        clients = {name: _client(stack, spec, name) for name in spec.strategies if name in spec.models}
        # Models go last, so that a mistake in anything else stops the run before money is spent.
        for name in sorted(spec.strategies, key=lambda name: name in clients):
            note(f"running {name}")
            facts = StrategyFacts("built-in", name, spec.seed, spec.strict, spec.decision_seconds)
            if name in BUILT_IN:
                run = judge.built_in(facts)
            elif name in clients:
                run = judge.llm(replace(facts, kind="llm", model=spec.models[name].model), clients[name]())
            else:
                run = judge.code(replace(facts, kind="code"), spec.folder, spec.bars_path)
            records.append(save_record(run, out, spec.bars_path, spec.folder, account))
    return records


def _check_writable(out: Path) -> None:
    """Before the run, so that a model's paid replies are never lost for want of a folder."""
    try:
        out.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=out).close()
    except OSError as error:
        raise BadInput(
            f"cannot write records to {out}: {error.strerror}; choose a folder with --out"
        ) from None


def _client(stack: ExitStack, spec: Spec, name: str) -> Callable[[], Model]:
    """Checks the API key now, but starts the limits only when the model's turn comes."""
    # Imported late: most runs use no model.
    from sealcast.llm.client import ChatClient
    from sealcast.llm.settings import Budget

    client = stack.enter_context(ChatClient(spec.models[name]))

    def start() -> Model:
        client.budget = Budget(client.settings)
        return client

    return start
