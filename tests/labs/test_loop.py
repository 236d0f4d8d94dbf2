"""A lab's whole loop: a killed replay, a gated study, a training file, its reward, and Inspect."""

import csv
import html
import json
import re
import shlex
import zlib
from collections import Counter
from pathlib import Path

import inspect_ai
import pytest
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.solver import solver

import sealcast
from tests.support import cli
from tests.support.chat_server import ChatServer
from tests.support.dashboard import dashboard_for, served
from tests.support.paid_model import PaidModel, half_way

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

GUIDE = (Path(__file__).parents[2] / "docs" / "labs.md").read_text()


def shown(start):
    """The guide's first command that begins so."""
    return shlex.split(re.search(rf"^sealcast ({start}.*)", GUIDE, re.MULTILINE)[1])


def lines(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def answer(model, prompt):
    """That of `PaidModel`."""
    return json.dumps(
        {"reasoning": "so", "probability": zlib.crc32(repr((model, prompt)).encode()) % 100 / 100}
    )


def mock(reply):
    def output(messages, *_):
        result = ModelOutput.from_content("mockllm", reply(messages[1].text))
        result.usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)
        return result

    return get_model("mockllm/model", custom_outputs=output, memoize=False)


def evaluate(folder, model, task_args, **options):
    [log] = inspect_ai.eval(
        "sealcast/forecast", model=model, task_args=task_args, log_dir=str(folder), display="none", **options
    )
    assert log.status == "success"
    return log


def metrics(log):
    return {name: each.value for name, each in log.results.scores[0].metrics.items()}


def by_name(rows):
    return {row["name"]: row for row in rows}


@pytest.fixture(scope="module")
def lab(data, tmp_path_factory):
    """The guide's config and commands on ForecastBench's real sets, with a kill half way."""
    folder = tmp_path_factory.mktemp("lab")
    with pytest.MonkeyPatch.context() as patch, PaidModel(most=100) as model:
        patch.chdir(folder)
        patch.setenv("XDG_DATA_HOME", str(folder / "inspect"))
        Path("forecastbench").symlink_to(data / "forecastbench")
        config = re.search(r"```toml\n(.*?)```", GUIDE, re.DOTALL)[1]
        Path("models.toml").write_text(re.sub(r"http://[^\"]*", model.url, config))
        replay = shown("replay(?!.*dry-run)")
        with half_way(model, Path("run/calls.sqlite"), *replay):
            pass
        model.go_on(pays_waiting=False)
        assert cli.sealcast(*replay).code == 0
        yield model.paid, replay[replay.index("--since") + 1]


def test_two_blind_models_go_through_a_kill_to_a_gated_comparison(lab):
    paid, _ = lab
    result = cli.sealcast(*shown("study"), "--json")
    [gate], agents = result.json["gates"], by_name(result.json["agents"])
    assert len(paid) == len(set(paid)) == 2 * agents["new"]["answered"] == 2 * gate["predictions"] > 200
    assert not any("Price of the first" in prompt for _, prompt in paid)
    assert gate["difference"] == pytest.approx(agents["new"]["alpha"] - agents["old"]["alpha"])
    assert (result.code, gate["passed"]) == (1, False)  # Both guess.
    assert cli.sealcast("study", "run", "--require-better", "market-echo", "new").code == 0
    assert [row["reasoning"] for row in result.json["misses"] if row["name"] == "new"] == ["so"] * 5


def test_an_agents_page_lists_the_misses_of_its_study(lab, data):
    for source, name in (
        ("run/bundle.json", "new"),
        (data / "forecasts/llm_forecasts.csv", "sequential_pipeline"),
    ):
        misses = [
            row for row in cli.sealcast("study", source, "--json").json["misses"] if row["name"] == name
        ]
        with served(dashboard_for(source)) as web:
            card = html.unescape(
                web.get(f"/agents/{name}").text.partition('id="misses"')[2].partition("</section>")[0]
            )
            links = re.findall(r'href="([^"]*)"[^>]*>(?:<bdi>)?([^<]*)', card)
            assert [title for _, title in links] == [row["question"] for row in misses] != []
            assert misses[0]["question"] in html.unescape(web.get(links[0][0]).text)
        assert card.count(">so</blockquote>") == (5 if name == "new" else 0)


def test_a_pasted_recalibration_costs_no_call_and_the_next_one_includes_it(lab):
    def fitted(folder):
        return by_name(cli.sealcast("study", folder, "--json").json["recalibration"])["new"]

    Path("plain.toml").write_text(config := Path("models.toml").read_text())
    Path("halved.toml").write_text(config + "calibration = {slope = 0.5, intercept = -1}\n")
    Path("again").mkdir()
    for each in Path("run").glob("calls.sqlite*"):
        Path("again", each.name).write_bytes(each.read_bytes())
    paid, before = len(lab[0]), fitted("run")
    replay = ("replay", "forecastbench", "--since", lab[1], "--agent", "halved.toml:new", "--out", "again")
    assert cli.sealcast(*replay).code == 0 and len(lab[0]) == paid
    after = fitted("again")
    assert after["slope"] == pytest.approx(2 * before["slope"], abs=0.01)
    numbers = [list(map(float, re.findall(r"-?\d+\.\d+", row["config"]))) for row in (before, after)]
    assert numbers[1] == pytest.approx(numbers[0], abs=0.01)


def test_a_pasted_line_is_scored_only_on_what_its_fit_has_not_seen(lab):
    fit = by_name(cli.sealcast("study", "run", "--json").json["recalibration"])["new"]
    Path("pasted.toml").write_text(Path("models.toml").read_text() + fit["config"])
    replay = ("replay", "forecastbench", "--since", lab[1], "--agent", "pasted.toml", "--dry-run", "--json")
    assert 0 < cli.sealcast(*replay).json["questions"] <= fit["tested_on"]


def test_the_training_file_has_the_prompts_that_were_sent_and_real_ids(lab, data):
    split = cli.sealcast("export", "run", "--training", "run.jsonl", "--blind", "--json").json
    cli.sealcast(
        "export", "forecastbench", "--training", "all.jsonl", "--blind", "--split", split["split_at"]
    )
    rows, whole = lines("run.jsonl"), lines("all.jsonl")
    assert Counter(row["split"] for row in rows) == {"train": split["train"], "test": split["test"]}
    assert {row["prompt"][1]["content"] for row in rows} <= {prompt for _, prompt in lab[0]}
    assert [row | {"round": ""} for row in rows] == [
        row | {"round": ""} for row in whole if row["asked_at"] >= lab[1]
    ]
    sets = (data / "forecastbench" / "question_sets").iterdir()
    real = {str(each["id"]) for path in sets for each in json.loads(path.read_bytes())["questions"]}
    assert {row["market_ids"][0] for row in rows} <= real
    train, test = ([row for row in whole if row["split"] == name] for name in ("train", "test"))
    assert max(row["resolved_at"] for row in train) < min(row["asked_at"] for row in test)
    assert cli.sealcast("export", "run", "--training", "run/bundle.json").code == 2
    Path("alone.json").write_bytes(Path("run/bundle.json").read_bytes())
    assert "rules texts" in cli.sealcast("export", "alone.json", "--training", "alone.jsonl").err
    assert {row["market_ids"][0] for row in lines("alone.jsonl")} <= real


def test_the_task_and_its_log_give_the_alpha_of_the_replay(lab):
    name = next(model for model, _ in lab[0])
    log = evaluate(
        "logs",
        mock(lambda prompt: answer(name, prompt)),
        {"source": "forecastbench", "blind": True, "since": lab[1]},
    )
    agent = next(key for key in ("old", "new") if f'[models.{key}]\nmodel = "{name}"' in GUIDE)
    replayed = by_name(cli.sealcast("study", "run", "--json").json["agents"])[agent]
    study = cli.sealcast("study", "logs", "--json").json
    for found in (metrics(log), study["agents"][0]):
        for key in ("alpha", "clustered_standard_error"):
            assert found[key] == pytest.approx(replayed[key], abs=1e-12)
    [row] = cli.sealcast("score", log.location, "--json").json["agents"]
    assert (row["name"], row["alpha"]) == (
        "mockllm/model (blind)",
        pytest.approx(replayed["alpha"], abs=1e-12),
    )
    assert study["misses"][0]["reasoning"] == "so"


REPLIES = {"Rain?": [0.7], "Who?": [0.2, 0.5, 0.3], "How many?": [0.1, 0.6], "Silent?": None}


def reply_to(prompt):
    given = next(each for title, each in REPLIES.items() if f"Question: {title}" in prompt)
    return (
        json.dumps({"probability": given[0]} if len(given) == 1 else {"probabilities": given})
        if given
        else "?"
    )


@pytest.fixture
def mixed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "inspect"))
    legs = [("Rain?", "", "", 0.4, 1), ("Silent?", "", "", 0.3, 0)]
    legs += [("Who?", name, "", price, name == "B") for name, price in (("A", 0.5), ("B", 0.3), ("C", 0.2))]
    legs += [("How many?", "", limit, price, 4) for limit, price in ((2.5, 0.3), (1000, 0.8))]
    with Path("table.csv").open("w") as file:
        header = ["forecaster", "round", "question", "option", "threshold", "price", "outcome", "forecast"]
        csv.writer(file).writerows([header, *(("ann", 1, *leg, leg[3]) for leg in legs)])


def test_choices_numbers_and_gaps_score_alike_everywhere(mixed):
    with ChatServer(lambda request: reply_to(request["messages"][1]["content"])) as chat:
        Path("m.toml").write_text(f'[models.m]\nbase_url = "{chat.url}"\nmodel = "m"')
        replayed = by_name(cli.sealcast("replay", "table.csv", "--agent", "m.toml", "--json").json["agents"])[
            "m"
        ]
    log = evaluate("logs", mock(reply_to), {"source": "table.csv"}, log_format="json")
    [row] = cli.sealcast("score", log.location, "--json").json["agents"]
    assert metrics(log)["answered"] == 0.75 and metrics(log)["alpha"] == pytest.approx(replayed["alpha"])
    for key in ("alpha", "brier", "questions", "filled_in"):
        assert row[key] == pytest.approx(replayed[key])

    cli.sealcast("export", "table.csv", "--training", "t.jsonl")
    columns = {name: [each[name] for each in lines("t.jsonl")] for name in lines("t.jsonl")[0]}
    texts = [reply_to(prompt[1]["content"]) for prompt in columns["prompt"]]
    for completions in (texts, [[{"role": "assistant", "content": text}] for text in texts]):
        rewards = sealcast.reward(
            prompts=columns["prompt"], completions=completions, trainer_state=1, **columns
        )
        assert dict(zip(columns["question"], rewards, strict=True)) == pytest.approx(
            {
                "Rain?": 0.36 - 0.09,
                "Silent?": 0.09 - 1,
                "Who?": (0.78 - 0.38) / 3,
                "How many?": (0.13 - 0.17) / 2,
            }
        )
    with pytest.raises(sealcast.BadInput, match="needs the columns"):
        sealcast.reward(prompts=["p"], completions=["c"])


def test_any_solver_runs_and_epochs_are_joined_by_their_median(mixed):
    @solver
    def by_epoch():
        async def solve(state, _generate):
            reply = json.dumps({"probability": (0.1, 0.7, 0.8)[state.epoch - 1]})
            state.output = ModelOutput.from_content("own", reply)
            return state

        return solve

    options = {"solver": by_epoch(), "epochs": 3, "limit": 1}
    log = evaluate("logs", mock(reply_to), {"source": "table.csv"}, **options)
    evaluate("logs", mock(reply_to), {"source": "table.csv"}, **options)
    board = sealcast.score("logs")
    assert [metrics(log)["alpha"], *board.alpha] == pytest.approx([0.36 - 0.09] * 3)
    Path("logs/cut.eval").write_bytes(Path(log.location).read_bytes()[:100])
    broken = cli.sealcast("score", "logs")
    assert broken.code == 2 and "cut.eval cannot be read" in broken.err
