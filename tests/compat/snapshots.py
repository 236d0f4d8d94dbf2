"""Describes a public surface as a set of short facts, one a line. Every released fact must stay true.

`python -m tests.compat.snapshots` wrote snapshots/, from a checkout of the release, 8e1f45e. Run at a later
release, it adds that release's facts. It never removes one.
"""

import argparse
import contextlib
import inspect
import pkgutil
import re
import tempfile
from pathlib import Path
from unittest import mock

from prometheus_client.parser import text_string_to_metric_families

from sealcast.cli.main import main
from tests.compat.tour import take_tour
from tests.compat.world import released_world

FOLDER = Path(__file__).parent / "snapshots"

# The names that the release's docs show.
PYTHON_NAMES = (
    *(f"sealcast:{name}" for name in ("Agent", "BadInput", "Blocked", "Forecast", "Market", "SealcastError")),
    "sealcast.chain.rpc:Rpc",
    "sealcast.history.export:export_bundle",
    "sealcast.history.predictions:league_predictions",
    "sealcast.history.reader:LeagueReader",
    "sealcast.history.verify:verify_bundle",
    "sealcast.history.verify:verify_league",
    "sealcast.scoring.board:build_board",
    "sealcast.scoring.compare:compare",
    "sealcast.scoring.forecasts:forecasts_from",
    "sealcast.scoring.forecasts:read_forecasts",
    "sealcast.scoring.power:sample_size",
    "sealcast.scoring.report:agent_report",
    "sealcast.scoring.tabulate:tabulate",
)
# Constants of one ranking contract, which test_ranking_v1.py pins.
_V1_ONLY = re.compile(r"\.ranking\.(rho|rank_variance)\b")


def released(name):
    return set((FOLDER / f"{name}.txt").read_text("utf-8").splitlines())


def assert_kept(name, facts):
    lost = sorted(released(name) - set(facts))
    assert not lost, f"{len(lost)} released facts are no longer true:\n" + "\n".join(lost[:60])


# Commands


class _Found(BaseException):
    pass


def _parser_for(words):
    """The parser that `main` would use. It is caught before it parses, so no command runs."""

    def catch(parser, *_, **__):
        raise _Found(parser)

    try:
        with mock.patch.object(argparse.ArgumentParser, "parse_known_args", catch):
            main([*words, "--help"])
    except _Found as found:
        [parser] = found.args
    for word in words:
        parser = _subcommands(parser)[word]
    return parser


def _subcommands(parser):
    groups = (each.choices for each in parser._actions if isinstance(each, argparse._SubParsersAction))
    return next(groups, {})


def command_facts(words=()):
    parser, command = _parser_for(words), " ".join(("sealcast", *words))
    actions = [each for each in parser._actions if not isinstance(each, argparse._SubParsersAction)]
    yield command
    if not any(each.required for each in actions if each.option_strings):
        yield f"{command} needs no flag"
    positionals = [each for each in actions if not each.option_strings]
    fewest = sum(each.nargs not in ("?", "*") for each in positionals)
    most = 4 if any(each.nargs in ("*", "+") for each in positionals) else len(positionals)
    for count in range(fewest, most + 1):
        yield f"{command} takes {count} arguments"
    for action in actions:
        for flag in action.option_strings:
            yield from (f"{command} {flag} {fact}" for fact in _flag_facts(action))
    for word in _subcommands(parser):
        yield from command_facts((*words, word))


def _flag_facts(action):
    yield "is a switch" if action.nargs == 0 else "takes a value"
    if isinstance(action, argparse._AppendAction | argparse._ExtendAction):
        yield "repeats"
    for choice in action.choices or ():
        yield f"accepts {choice}"
    default = action.default
    # Some defaults are applied after parsing, and show only in the help. How long to linger is not promised.
    shown = re.search(r"default: (\d+(\.\d+)?)\b", action.help or "")
    if default is None and shown and "--linger" not in action.option_strings:
        default = float(shown[1])
    if action.nargs != 0 and default not in (None, [], "", argparse.SUPPRESS):
        yield f"defaults to {default:.15g}" if isinstance(default, int | float) else f"defaults to {default}"


# JSON documents

_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string", list: "array", dict: "object"}


def shape_facts(documents, *, as_released=False):
    """A null pins only its key. A whole number may stand where a fraction did, but not the other way."""

    def walk(path, value):
        if _V1_ONLY.search(path):
            return
        if value is None or not as_released:
            yield path
        if value is not None:
            yield f"{path}: {_TYPES[type(value)]}"
        if type(value) is int and not as_released:
            yield f"{path}: number"
        if isinstance(value, list):
            for item in value:
                yield from walk(f"{path}[]", item)
        elif isinstance(value, dict):
            for key, item in value.items():
                yield from walk(f"{path}.{re.sub('^0x[0-9a-fA-F]+$', '*', key)}", item)

    for name, document in documents:
        yield from walk(f"{name} $", document)


# JSON Schema, OpenAPI and MCP


def _schema_facts(path, schema, root, *, is_input):
    """Ignores names, descriptions and limits, and how a schema is split into references and unions."""
    if not isinstance(schema, dict):
        return
    parts = [part for key in ("allOf", "anyOf", "oneOf") for part in schema.get(key, ())]
    for part in parts + ([_resolved(schema, root)] if "$ref" in schema else []):
        yield from _schema_facts(path, part, root, is_input=is_input)
    yield path
    kinds = schema.get("type", [])
    for kind in [kinds] if isinstance(kinds, str) else kinds:
        # An input must still accept null. An output may promise more than it did.
        if kind != "null" or is_input:
            yield f"{path}: {kind}"
    for value in schema.get("enum", [schema["const"]] if "const" in schema else []):
        if value is not None:
            yield f"{path} may be {value}"
    if is_input and schema.get("default") is not None:
        yield f"{path} defaults to {schema['default']!r}"
    for name, part in schema.get("properties", {}).items():
        if _V1_ONLY.search(f"{path}.{name}"):
            continue
        yield from _schema_facts(f"{path}.{name}", part, root, is_input=is_input)
        if is_input and name not in schema.get("required", ()):
            yield f"{path}.{name} is optional"
    for step, key in (("[]", "items"), (".*", "additionalProperties")):
        yield from _schema_facts(path + step, schema.get(key), root, is_input=is_input)
    for part in schema.get("prefixItems", ()):
        yield from _schema_facts(f"{path}[]", part, root, is_input=is_input)


def _resolved(node, root):
    if "$ref" not in node:
        return node
    target = root
    for key in node["$ref"].split("/")[1:]:
        target = target[key]
    return target


def openapi_facts(document):
    for route, methods in document["paths"].items():
        for method, operation in methods.items():
            name = f"{method.upper()} {route}"
            yield name
            for parameter in (_resolved(each, document) for each in operation.get("parameters", ())):
                path = f"{name} {parameter['in']} {parameter['name']}"
                facts = _schema_facts(path, parameter.get("schema", {}), document, is_input=True)
                # A URL cannot hold a null.
                yield from (fact for fact in facts if not fact.endswith(": null"))
                if not parameter.get("required"):
                    yield f"{path} is optional"
            for status, body in {"body": operation.get("requestBody"), **operation["responses"]}.items():
                if body is None:
                    continue
                yield f"{name} {status}"
                for media, content in _resolved(body, document).get("content", {}).items():
                    yield f"{name} {status} is {media}"
                    schema, is_input = content.get("schema"), status == "body"
                    yield from _schema_facts(f"{name} {status} $", schema, document, is_input=is_input)


def mcp_facts(tools):
    for tool in tools:
        name, schema = tool["name"], tool["inputSchema"]
        yield f"{name} {'reads' if tool['annotations']['readOnlyHint'] else 'writes'}"
        yield f"{name} needs ({', '.join(sorted(schema.get('required', ())))})"
        yield from _schema_facts(f"{name} $", schema, schema, is_input=True)


# Metrics


def metric_facts(text):
    for family in text_string_to_metric_families(text):
        if family.name.startswith("sealcast_") and not family.name.endswith("_created"):
            yield f"{family.name} is a {family.type}"
            for sample in family.samples:
                yield from (f"{sample.name} has the label {label}" for label in sample.labels)


# Python


def python_facts():
    for name in PYTHON_NAMES:
        yield name
        thing = pkgutil.resolve_name(name)
        if not inspect.isclass(thing):
            yield from _signature_facts(name, thing)
            continue
        for base in thing.__mro__[1:-1]:
            if base.__module__ in ("builtins", "collections.abc") or base.__name__ == "SealcastError":
                yield f"{name} is a {base.__name__}"
        if issubclass(thing, Exception):
            continue
        # Only Sealcast makes a Market.
        if thing.__name__ != "Market":
            yield from _signature_facts(name, thing)
        for member in dir(thing):
            if not member.startswith("_") or member in ("__enter__", "__exit__"):
                yield f"{name}.{member}"
                if not member.startswith("_") and inspect.isfunction(method := getattr(thing, member)):
                    yield from _signature_facts(f"{name}.{member}", method)


def _signature_facts(name, function):
    parameters = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    named = [each for each in parameters if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]
    yield f"{name} needs ({', '.join(each.name for each in named if each.default is each.empty)})"
    for position, each in enumerate(parameters, 1):
        if each.kind is each.VAR_POSITIONAL:
            yield f"{name} takes further arguments"
        if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD):
            yield f"{name}({each.name}) is argument {position}"
        if each.kind in (each.KEYWORD_ONLY, each.POSITIONAL_OR_KEYWORD):
            yield f"{name}({each.name}) is a keyword"
        if each.default is None or isinstance(each.default, int | float | str):
            yield f"{name}({each.name}) defaults to {each.default!r}"


def tour_facts(tour, *, as_released=False):
    """By the name of the snapshot."""
    return {
        "json": shape_facts(tour.printed, as_released=as_released),
        "http": shape_facts(tour.served, as_released=as_released),
        "openapi-relayer": openapi_facts(tour.openapi["relayer"]),
        "openapi-dashboard": openapi_facts(tour.openapi["dashboard"]),
        "metrics": metric_facts(tour.metrics),
        "mcp": [*mcp_facts(tour.tools), *shape_facts(tour.tool_results, as_released=as_released)],
        "python-results": tour.attributes,
    }


def write():
    with tempfile.TemporaryDirectory() as folder, released_world(folder) as world:
        snapshots = tour_facts(take_tour(world), as_released=True)
    FOLDER.mkdir(exist_ok=True)
    for name, facts in (snapshots | {"commands": command_facts(), "python": python_facts()}).items():
        facts = set(facts)
        # A key goes without saying where its type is known.
        facts -= {fact.rpartition(": ")[0] for fact in facts}
        with contextlib.suppress(FileNotFoundError):
            facts |= released(name)
        (FOLDER / f"{name}.txt").write_text("".join(f"{fact}\n" for fact in sorted(facts)), "utf-8")


if __name__ == "__main__":
    write()
