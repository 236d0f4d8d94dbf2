"""`sealcast agent check`: tries each model of an LLM config on one question, and enters nothing."""

import argparse
import logging
from typing import TYPE_CHECKING

from sealcast.cli.render.output import print_json, say
from sealcast.errors import BadInput
from sealcast.support.text import count_of

if TYPE_CHECKING:
    from sealcast.agents.forecasters.llm_check import ModelCheck


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", metavar="CONFIG", help="an LLM config: models.toml[:name]")
    parser.epilog = "It calls each model, and so costs what one question does. Exit 1: a model did not pass."


def run(arguments: argparse.Namespace) -> int:
    from sealcast.agents.forecasters.llm_check import check_model
    from sealcast.agents.forecasters.llm_config import read_models
    from sealcast.agents.forecasters.loading import config_in

    # The report holds the client's warnings, so they need no line on stderr as well.
    logging.getLogger("sealcast.llm").addHandler(logging.NullHandler())
    if not (named := config_in(arguments.config)):
        raise BadInput(
            f"{arguments.config} is not an LLM config, such as models.toml; "
            "to try a function, use `sealcast agent run MODULE:FUNCTION --dry-run`"
        )
    checks = []
    for config in read_models(*named):
        checks.append(check := check_model(config))
        if not arguments.json:
            _print(check)
    passed = all(check.passed for check in checks)
    if arguments.json:
        print_json({"passed": passed, "models": [check.model_dump(mode="json") for check in checks]})
    return 0 if passed else 1


def _print(check: "ModelCheck") -> None:
    say(f"{check.name} ({check.model}): {'passed' if check.passed else 'FAILED'}")
    if check.probability is not None:
        cost = f", ${check.cost:g}" if check.cost else ""
        used = f"{count_of(check.requests, 'request')}, {count_of(check.tokens, 'token')}{cost}"
        say(f"  It answered {check.probability:.0%} in {check.seconds:g} seconds: {used}.")
        say(f"  Tools called: {', '.join(check.tools_called) or 'none'}.")
    findings = {"Adjusted": check.adjustments, "Warning": check.warnings, "Problem": check.problems}
    for title, lines in findings.items():
        for line in lines:
            say(f"  {title}: {line}")
