"""A backtest's web search reads only documents from before its cutoff, and a live run saves them."""

import hashlib
import json
from pathlib import Path

import pytest

from sealcast.agents.forecasters import evidence_index
from sealcast.agents.forecasters.evidence_index import index_of, search
from sealcast.errors import BadInput
from sealcast.protocol.primitives import to_hex
from sealcast.protocol.signing import text_hash
from sealcast.support.files import write_atomically
from sealcast.support.times import parse_iso_time
from tests.support.agent_kit import RULES, become_new_agent, json_server, relayed_league
from tests.support.chat_server import ChatServer, tool_call
from tests.support.cli import sealcast
from tests.support.forecastbench import question, resolution, write_set

CUTOFF = int(parse_iso_time("2026-03-01"))


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(evidence_index, "cache_dir", lambda: tmp_path / "cache")


def write(name, *documents):
    (path := Path("news", name)).parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        "".join((each if isinstance(each, str) else json.dumps(each)) + "\n" for each in documents)
    )


def found(query, cutoff=CUTOFF):
    return [each["title"] for each in search(index_of(Path("news"), {}).path, query, cutoff, 20)]


def researcher(request):
    last = request["messages"][-1]
    if last["role"] == "user":
        return tool_call("web_search", query="election results")
    return {"reasoning": "read it", "probability": 0.8 if "polls" in last["content"] else 0.5}


def configure(name, chat, rest=""):
    Path("models.toml").write_text(f'[models.{name}]\nbase_url = "{chat.url}"\nmodel = "m"\n{rest}')


def test_only_what_surely_existed_before_the_cutoff_is_found():
    dates = {
        "a second before": {"date": "2026-02-28T23:59:59Z"},
        "the day before": {"Date": "2026/02/28"},
        "at the cutoff": {"date": "2026-03-01T00:00:00Z"},
        "from a feed": {"date": "Sun, 01 Mar 2026 08:00:00 GMT"},
        "in words": {"date": "1 March 2026"},
        "that day": {"date": "2026-03-01"},
        "in another zone": {"date": "2026-02-28T20:00:00-05:00"},
        "changed later": {"date": "2026-01-01", "date_modify": "2026-03-02"},
        "fetched later": {"date": "2026-01-01", "sealcast_search": 1, "retrieved_at": "2026-03-02T00:00:00Z"},
        "undated": {},
    }
    write("all.jsonl", *({"title": title, "content": "Elections"} | date for title, date in dates.items()))
    write("2026/03/05/articles.jsonl", {"title": "filed later", "date": "2026-01-01", "content": "election"})
    write("2026-02-01 note.txt", "An election.")
    assert sorted(found("election")) == ["2026-02-01 note", "a second before", "the day before"]
    assert len(found("election", CUTOFF + 9 * 86_400)) == 11
    assert found("election", 0) == [] and index_of(Path("news"), {}).undated == 1


def test_the_latest_date_in_a_path_or_in_front_matter_decides():
    write("2026/02/01/2026-03-02 update.txt", "An election.")
    write(
        "2026/02/01/a.md", "---\r", "title: 'Dated: later'\r", 'Date: "2026-03-02"\r', "---\r", "An election."
    )
    write("2026/02/01/b.md", "---", "date:", "  updated: 2026-03-02", "---", "An election.")
    write("c.md", "---", "date: 2026-02-01", "---", "An election.", "date: 2026-03-02")
    assert found("election") == ["c"]
    assert sorted(found("election", CUTOFF + 2 * 86_400)) == ["2026-03-02 update", "Dated: later", "b", "c"]


def test_later_documents_do_not_even_change_the_order():
    texts = {"a": "apple", "b": "pear", "c": "pear", "d": "pear plum"}
    write(
        "old.jsonl", *({"title": name, "date": "2026-01-01", "content": text} for name, text in texts.items())
    )
    before = found("apple pear")
    write("new.jsonl", *({"title": f"n{n}", "date": "2026-04-01", "content": "apple"} for n in range(50)))
    assert found("apple pear") == before == ["a", "d", "c", "b"]


def test_a_result_is_the_passage_that_matches_and_a_query_is_only_words():
    text = "filler " * 500 + "The Zürich vote passed. " + "filler " * 500
    write("a.jsonl", {"title": "Long", "date": "2026-01-01", "content": text, "source": "paper"})
    for query in ("zurich", '"zurich" OR NEAR( text: * -', "ZURICH's votes"):
        [result] = search(index_of(Path("news"), {}).path, query, CUTOFF, 5)
        assert "Zürich vote" in result["text"] and len(result["text"]) <= 500
    assert found("?!") == []


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("{oops", "a.jsonl, line 1: not JSON"),
        ("[1]", "line 1: not a JSON object"),
        ({"title": "t", "date": "3/4/2026"}, "line 1: the date '3/4/2026'"),
        ({"date": "2026-01-01"}, "needs a title or content"),
        ({"title": "t"}, "has no dated document"),
        ({"title": "t", "sealcast_search": 2}, "upgrade Sealcast"),
    ],
)
def test_bad_documents_are_refused(line, complaint):
    write("a.jsonl", line)
    with pytest.raises(BadInput, match=complaint):
        found("t")


def test_a_document_planted_after_the_cutoff_never_reaches_a_model():
    for number, due in enumerate(("2026-03-01", "2026-03-15"), 1):
        write_set(Path(f"sets/q{number}.json"), due, questions=[question(number)])
        write_set(Path(f"sets/r{number}.json"), due, resolutions=[resolution(number)])
    write("2026/02/20/articles.jsonl", {"title": "Election", "content": "The polls are close."})
    write("2026/03/10/articles.jsonl", {"title": "Election results", "content": "BETWEEN the two"})
    write("2026/03/15/articles.jsonl", {"title": "Election results", "content": "PLANTED election results"})
    Path("wrapped.py").write_text("import sealcast\nforecast = sealcast.llm_forecaster('models.toml')\n")
    with ChatServer(researcher) as chat:
        configure("a", chat, '[search]\nprovider = "brave"\napi_key_env = "UNSET_KEY"')
        agents = ("--agent", "models.toml", "--agent", "wrapped:forecast")
        result = sealcast("replay", "sets", *agents, "--evidence", "news", "--out", "out", "--json")
    assert (result.code, result.json["evidence"]) == (0, {"documents": 3, "sealed": 0, "undated": 0})
    sent = [json.dumps(each["messages"]) for each in chat.requests if each["messages"][-1]["role"] == "tool"]
    shown = {("Question 2?" in text, "polls" in text, "BETWEEN" in text) for text in sent}
    assert shown == {(False, True, False), (True, True, True)} and "PLANTED" not in json.dumps(chat.requests)
    alphas = {row["name"]: row["alpha"] for row in result.json["agents"]}
    assert alphas["a"] == alphas["wrapped:forecast"] == pytest.approx(0.75**2 - 0.2**2)


def test_a_live_run_seals_what_it_found_and_a_new_model_is_replayed_on_it(tmp_path, monkeypatch):
    hit = {"title": "Vote", "url": "https://example.org", "content": "The polls are close."}
    with (
        relayed_league() as place,
        ChatServer(researcher) as chat,
        json_server(lambda *_: (200, {"results": [hit]})) as url,
    ):
        become_new_agent(monkeypatch, tmp_path, place.url)
        configure("old", chat, f'[search]\nprovider = "searxng"\nurl = "{url}"')
        round_ = place.round()
        assert sealcast("agent", "run", "models.toml", "--once").code == 0
        place.finish(round_)
        league = ("--rpc", place.rpc_url, "--arena", place.league.arena.address)
        assert sealcast("export", *league, "--league", place.league.id, "--out", "old/bundle.json").code == 0
        [agent] = place.league.history().rounds[round_.id].entries
        reasoning = place.relayer.reasoning(round_.id, agent)
    write_atomically(Path("old/reasoning", to_hex(text_hash(reasoning))), reasoning.encode())
    [saved] = Path("home/evidence").rglob("*.jsonl")
    assert json.loads(reasoning)["evidence"] == hashlib.sha256(saved.read_bytes()).hexdigest()
    assert RULES in json.dumps(chat.requests)

    replay = (
        "replay",
        "old",
        "--agent",
        "models.toml",
        "--evidence",
        "home/evidence",
        "--out",
        "new",
        "--json",
    )
    with ChatServer(researcher) as chat:
        configure("new", chat)
        result = sealcast(*replay)
        saved.write_text(saved.read_text().replace("close", "won"))
        altered = sealcast(*replay)
    alphas = {row["name"]: row["alpha"] for row in result.json["agents"]}
    assert alphas["new"] == alphas["old"] and "polls" in json.dumps(chat.requests)
    assert result.json["evidence"] == {"documents": 1, "sealed": 1, "undated": 0}
    assert altered.code == 2 and "has changed since it was saved" in altered.err
