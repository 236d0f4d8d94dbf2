"""How `sealcast agent` shows rounds, forecasts and records."""

import argparse
import csv
import sys
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from sealcast.cli.render.output import print_json, print_table, program, say
from sealcast.protocol.questions import QuestionKind
from sealcast.protocol.types import EntryState
from sealcast.support.text import count_of, printable, spreadsheet_text
from sealcast.support.times import span_text

if TYPE_CHECKING:
    from sealcast.agents.client import OpenRound, SentEntry
    from sealcast.agents.forecast import CheckedForecast

Json = dict[str, Any]

_GROUPS = {
    QuestionKind.ONE_OF: "of whose options exactly one wins",
    QuestionKind.AT_MOST_ONE_OF: "of whose options at most one wins",
    QuestionKind.THRESHOLDS: "whose answer is a number or a date",
}


def show(arguments: argparse.Namespace, report: Json, as_text: Callable[[Json], None]) -> int:
    (print_json if arguments.json else as_text)(report)
    return 0


def print_setup(report: Json) -> None:
    say(f"Agent    {report['address']}")
    say(f"Key      {report['keystore'] or '$SEALCAST_PRIVATE_KEY'}")
    say(f"Pinned   chain {report['chain_id']}, arena {report['arena']}, league {report['league_id']}")
    say(f"Folder   {report['home']}")
    if report["operator_can_read"]:
        say("Whoever runs this league's own chain could read your forecasts before their deadlines.")
    else:
        say("Forecasts are sealed to drand, so nobody else can read one until after its deadline.")
    if not report["checks_chain"]:
        say("With no --rpc, only the relayer's word confirms that an entry has landed.")
    say(f"Next: {program()} agent rounds")


def print_rounds(report: Json) -> None:
    if not report["rounds"]:
        say("No round is open.")
    for round_ in report["rounds"]:
        left = span_text(round_["seconds_left"])
        league = f"{round_['league_name']} ({_labels(round_)})"
        say(f"Round {round_['id']} of {league} closes at {round_['closes']}, in {left}.")
        rows = [
            (m["number"], _percent(m["price"]), m["outcomes"][0], m["question"]) for m in round_["markets"]
        ]
        print_table(("#", "Price", "Of", "Question"), rows, left=("Of", "Question"))
        for question in round_["questions"]:
            if about := _GROUPS.get(question["kind"]):
                first, last = question["markets"][0], question["markets"][-1]
                say(f"{first} to {last} are one question, {about}: {question['title']}")
        say()


def print_blank_table(rounds: Sequence["OpenRound"]) -> None:
    """The last cell of each row is empty and unquoted, so that a number can be typed straight after it."""
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(("round", "market", "question", "outcome", "price", "probability"))
    for round_ in rounds:
        for number, market in enumerate(round_.markets, 1):
            texts = [spreadsheet_text(printable(text)) for text in (market.question, market.outcomes[0])]
            writer.writerow((round_.id, number, *texts, market.price, None))


def print_forecast(round_: "OpenRound", forecast: "CheckedForecast") -> None:
    fallbacks = dict(forecast.fallbacks)
    rows = [
        (
            index + 1,
            _percent(given) + "*" * (index in fallbacks),
            _percent(m.price),
            m.outcomes[0],
            m.question,
        )
        for index, (m, given) in enumerate(zip(round_.markets, forecast.probabilities, strict=True))
    ]
    print_table(("#", "Forecast", "Price", "Of", "Question"), rows, left=("Of", "Question"))
    for reason in dict.fromkeys(fallbacks.values()):
        numbers = ", ".join(str(index + 1) for index, why in fallbacks.items() if why == reason)
        say(f"* Not forecast, so at the price ({numbers}): {reason}")
    if usage := forecast.usage:
        cost = f", ${usage['cost']:.4f}" if usage["cost"] else ""
        say(f"{count_of(int(usage['requests']), 'request')}, {count_of(int(usage['tokens']), 'token')}{cost}")


def forecast_report(round_: "OpenRound", probabilities: Sequence[float]) -> Json:
    markets = [
        {
            "question": market.question,
            "outcome": market.outcomes[0],
            "price": market.price,
            "probability": given,
        }
        for market, given in zip(round_.markets, probabilities, strict=True)
    ]
    return {"round_id": round_.id, "probabilities": list(probabilities), "markets": markets}


def show_entry(arguments: argparse.Namespace, round_: "OpenRound", entry: "SentEntry") -> int:
    report = forecast_report(round_, entry.probabilities) | asdict(entry)
    return show(arguments, report, lambda _: print_entry(entry))


def show_dry_run(arguments: argparse.Namespace, round_: "OpenRound", forecast: "CheckedForecast") -> int:
    report = {"status": "dry run", "answered": forecast.answered} | forecast_report(
        round_, forecast.probabilities
    )
    return show(arguments, report, lambda _: say("Dry run: nothing was signed or sent."))


def show_entries(arguments: argparse.Namespace, round_: "OpenRound", entries: Sequence["SentEntry"]) -> int:
    if len(entries) == 1:
        return show_entry(arguments, round_, entries[0])
    if arguments.json:
        print_json(
            {"entries": [forecast_report(round_, each.probabilities) | asdict(each) for each in entries]}
        )
    else:
        for entry in entries:
            print_entry(entry)
    return 0


def print_entry(entry: "SentEntry") -> None:
    witness = "the chain confirms it" if entry.confirmed_by == "chain" else "the relayer says it is on chain"
    if entry.status is EntryState.HELD:
        say(f"The relayer at {entry.route} holds the draft of {entry.agent} for round {entry.round_id}.")
        say(f"It will be sent at {entry.send_at}. Until then, committing again replaces it.")
        release = _command("--release", entry.round_id, entry.label)
        say(f"If the relayer is down then, it is lost. To send it now: {release}")
    else:
        say(f"{entry.agent} entered round {entry.round_id} ({entry.route}), and {witness}.")
    if entry.timelocked:
        say(f"It will be opened and scored without you. Check with: {program()} agent status")
    else:
        say(f"Run `{program()} agent reveal --round {entry.round_id}` after the baseline, or forfeit.")


def print_status(report: Json) -> None:
    kind = f" ({_labels(report)})" if report["league_kind"] else ""
    say(f"{report['agent']} in league {report['league_id']}{kind}")
    say()
    scores = ("Brier", "Baseline", "Alpha")
    if entries := report["entries"]:
        rows = [(e["round_id"], e["label"] or "you", e["status"], *_scores(e), _remark(e)) for e in entries]
        print_table(("Round", "Agent", "Status", *scores, "Note"), rows, left=("Agent", "Status", "Note"))
        latest = entries[-1]["round_id"]
        scored = [entry["round_id"] for entry in entries if entry["results"]]
        for entry in entries:
            if entry["round_id"] in (latest, *scored[-1:]) and entry["questions"] and entry["probabilities"]:
                _print_markets(entry)
    else:
        say("It has no entry in the latest rounds. For an LLM config's models, add --models CONFIG.")
    say()
    keys = ("entries", "settled", "forfeits", "predictions")
    records = [
        (record["name"] or record.get("label") or "you", *(record[key] for key in keys), *_scores(record))
        for record in (report["record"], *report["models"])
    ]
    print_table(("Record", *map(str.capitalize, keys), *scores), records, left=("Record",))


def _print_markets(entry: Json) -> None:
    """What was sealed and, once the round is resolved, what each market gained or lost."""
    say()
    say(f"Round {entry['round_id']}, {entry['label'] or 'you'}:")
    header, rows = ["#", "Forecast"], [[n, _percent(p)] for n, p in enumerate(entry["probabilities"], 1)]
    for row, is_answered in zip(rows, entry["answered"] or (), strict=False):
        row[1] = row[1] if is_answered else f"({row[1]}, filled in)"
    if len(entry["results"] or ()) == len(rows):
        header += ["Baseline", "Outcome", "Gain"]
        for row, result in zip(rows, entry["results"], strict=True):
            # A forfeit's losses have nothing to do with the forecast that stands beside them.
            has_gain = result["alpha"] is not None and entry["status"] is not EntryState.FORFEITED
            gain = f"{result['alpha']:+.4f}" if has_gain else "-"
            row += [_percent(result["baseline"]), result["outcome"], gain]
    lines = [(*row, question) for row, question in zip(rows, entry["questions"], strict=False)]
    print_table((*header, "Question"), lines, left=("Outcome", "Question"))


def _labels(report: Json) -> str:
    return ", ".join(dict.fromkeys([report["league_kind"], *report["labels"]]))


def _remark(entry: Json) -> str:
    needs_reveal = entry["status"] is EntryState.FORFEITED or (
        entry["status"] is EntryState.COMMITTED and entry["timelocked"] is False
    )
    if needs_reveal:
        return f"needs: {program()} agent reveal --round {entry['round_id']}"
    if entry["status"] is EntryState.NOT_ENTERED and entry["probabilities"]:
        return (
            f"saved here; while the round is open: {_command('--resend', entry['round_id'], entry['label'])}"
        )
    return entry["reason"] or (f"will be sent by {entry['send_at']}" if entry["send_at"] else "")


def _command(flag: str, round_id: int, label: str | None) -> str:
    from sealcast.agents.entry.sealing import commit_command

    return f"{program()} {commit_command(flag, round_id, label or '')}"


def _scores(row: Json) -> list[str]:
    forms = {"brier": ".4f", "market_brier": ".4f", "alpha": "+.4f"}
    return ["-" if row[key] is None else format(row[key], form) for key, form in forms.items()]


def _percent(probability: float | None) -> str:
    return "-" if probability is None else f"{probability:.2%}"
