"""`serve` and `report`."""

import json
import re
import signal
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from sealcast.support.service import listen
from sealcast.web.site import Site
from tests.support.cli import sealcast
from tests.support.crowd import crowd, dashboard_of
from tests.support.dashboard import dashboard_for, served
from tests.support.full_league import source_flags
from tests.support.league import address


def test_serve_needs_only_a_bundle_and_stops_cleanly(shown):
    command = [sys.executable, "-m", "sealcast", "serve", shown.bundle, "--port", "0", "--json"]
    command += ["--rate", "1", "--trusted-proxy", "127.0.0.1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = json.loads(server.stdout.readline())["dashboard"]
            assert url.startswith("http://127.0.0.1:")
            assert "Verified offline" in httpx.get(url, timeout=60).text
            with httpx.Client(base_url=url, timeout=60) as web:
                assert any(web.get("/nowhere").status_code == 429 for _ in range(200))
                assert web.get("/", headers={"X-Forwarded-For": "192.0.2.7"}).status_code == 200
        finally:
            server.send_signal(signal.SIGTERM)
        assert (server.communicate(timeout=60), server.returncode) == (("", ""), 0)


@pytest.mark.parametrize("command", ["serve", "report"])
def test_bad_input_gets_one_line(command, shown, tmp_path):
    (tmp_path / "short.json").write_bytes(shown.bundle.read_bytes()[:3000])
    for words, cause in [
        ([], "name a table"),
        (["missing.json"], "cannot read missing.json"),
        (["short.json"], "cut short"),
        (["--runs", "short.json"], "short.json"),
        ([shown.bundle, "--explorer", "javascript:alert(1)"], "explorer"),
        ([shown.bundle, "--public-rpc", "http://me:secret@127.0.0.1:1"], "password"),
        ([shown.bundle, "--reasoning", "missing"], "not a folder"),
        (["--rpc", shown.league.chain.url, "--arena", address("nobody")], "no contract"),
    ]:
        result = sealcast(command, *words, *(["--port", 0] if command == "serve" else []))
        assert (result.code, result.out, result.err.count("\n")) == (2, "", 1), result.err
        assert cause in result.err and "secret" not in result.err


def test_a_port_in_use_is_refused(shown):
    with listen() as taken:
        result = sealcast("serve", shown.bundle, "--port", taken.getsockname()[1])
    assert result.code == 2 and "in use" in result.err


def test_runs_need_no_league(shown):
    with served(dashboard_for("--runs", shown.runs)) as web:
        assert "buy-and-hold" in web.get("/", follow_redirects=True).text
        assert web.get("/rounds").status_code == web.get("/api/v1/board").status_code == 404
        assert str(shown.runs) not in web.get("/api/v1/paper/runs").text
    result = sealcast("report", "--runs", shown.runs, "--json")
    assert result.code == 0 and "buy-and-hold" in Path(result.json["index"]).read_text()


def assert_no_broken_links(folder, notice='id="labels"'):
    pages = list(folder.glob("*.html"))
    for page in pages:
        text = page.read_text()
        assert notice in text or page.name.startswith("run"), page.name
        assert "default-src &#39;none&#39;" in text, page.name
        for target in re.findall(r'<\w+ [^<>]*\b(?:href|src|action)="([^"#?]+)', text):
            assert (folder / target).is_file(), (page.name, target)
    return len(pages)


def test_a_live_leagues_site_is_whole_and_carries_its_bundle(shown, tmp_path):
    result = sealcast("report", *source_flags(shown.league), "--no-cache", "--out", "site", "--json")
    assert (result.code, result.json["verified"]) == (0, True)
    assert assert_no_broken_links(tmp_path / "site") == result.json["pages"] > 60
    assert [path.name for path in tmp_path.iterdir()] == ["site"]
    board = json.loads((tmp_path / "site/data/board.json").read_text())
    assert board["agents"] == sealcast("verify", "site/bundle.json", "--json").json["agents"]


def test_a_large_site_lists_everybody_and_has_pages_for_the_top(tmp_path):
    Site(dashboard_of(crowd(agents=120, rounds=2)), tmp_path, top=2).write()
    assert_no_broken_links(tmp_path)
    boards = [tmp_path / name for name in ("index.html", "board-page-2.html", "board-page-3.html")]
    assert sum(board.read_text().count("<tr id=") for board in boards) == 120
    assert len(list(tmp_path.glob("entry-*"))) == 4


def test_a_site_replaces_only_its_own_files(shown, tmp_path):
    (notes := tmp_path / "notes.txt").write_text("mine")
    refused = sealcast("report", shown.bundle, "--out", tmp_path)
    assert refused.code == 2 and list(tmp_path.iterdir()) == [notes]

    site = tmp_path / "site"
    Site(dashboard_of(crowd(agents=2, rounds=2)), site, top=2).write()
    (site / "CNAME").write_text("mine")
    manifest = json.loads((site / "sealcast-site.json").read_text())
    (site / "sealcast-site.json").write_text(
        json.dumps(manifest | {"files": [*manifest["files"], "../notes.txt"]})
    )
    Site(dashboard_of(crowd(agents=2, rounds=1)), site, top=2).write()
    assert not (site / "round-2.html").exists()
    assert (site / "CNAME").read_text() == notes.read_text() == "mine"
