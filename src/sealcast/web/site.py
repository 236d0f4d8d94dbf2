"""Writes the dashboard's pages as files that open from disk or from any host."""

import json
from collections import deque
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlencode

from sealcast.errors import BadInput
from sealcast.support.files import read_json
from sealcast.web.assets import all_assets
from sealcast.web.board import PAGE_SIZE
from sealcast.web.dashboard import Dashboard
from sealcast.web.links import agent_key, essentials, file_name, record_name
from sealcast.web.pages.boards import filters_of
from sealcast.web.pages.visit import SEARCH_PAGE, Context, Visit
from sealcast.web.render import render_badge, render_page

MANIFEST = "sealcast-site.json"
_FORMAT, _VERSION = "sealcast-site", 1
_REPORT_EVERY = 1000


class Site:
    """Writes every page that can be reached by links from the first.

    Only the `top` agents get pages of their own. The rest appear on the all-time board alone.
    """

    def __init__(self, dashboard: Dashboard, folder: Path, top: int) -> None:
        self._dashboard, self._folder = dashboard, folder
        dashboard.look_ahead(None)
        self._state = dashboard.state()
        self._view = dashboard.view(self._state) if dashboard.has_league or dashboard.table else None
        self._rows = self._view.board()["agents"] if self._view else []
        self._left_out = set(map(agent_key, self._rows[top:]))
        self._last_page = -(-top // PAGE_SIZE)
        self._first = "front" if self._state.season else "board" if self._view else "runs"
        self._queue: deque[tuple[str, str, dict[str, str]]] = deque()
        self._pages: set[str] = set()
        self._documents: dict[str, str] = {}  # file names by the API's names for them
        self._written: set[str] = set()

    @property
    def pages(self) -> int:
        return sum(name.endswith(".html") for name in self._pages)

    @property
    def agents_left_out(self) -> int:
        return len(self._left_out)

    def write(self, progress: Callable[[str], object] = len) -> Path:
        earlier = _earlier_files(self._folder)
        try:
            self._write_documents()
            for name, asset in all_assets().items():
                self._put(f"assets/{name}", asset.content)
            self._write_pages(progress)
            for name in earlier - self._written:
                _change(self._folder / name, None)
            earlier.clear()
        finally:
            manifest = {"format": _FORMAT, "version": _VERSION, "files": sorted(earlier | self._written)}
            if manifest["files"]:
                _change(self._folder / MANIFEST, json.dumps(manifest).encode())
        return self._folder / "index.html"

    def _write_pages(self, progress: Callable[[str], object]) -> None:
        visit = Visit(
            self._dashboard,
            self._state,
            self._link,
            "assets/{}".format,
            is_static=True,
            filtered_rows=self._filtered_rows(),
        )
        self._link(self._first)
        done = 0
        while self._queue:
            name, page, parameters = self._queue.popleft()
            text = (
                render_badge(visit, **parameters) if page == "badge" else render_page(visit, page, parameters)
            )
            self._put(name, text.encode())
            if (done := done + 1) % _REPORT_EVERY == 0:
                progress(f"written {done:,} pages")

    def _filtered_rows(self) -> dict[str, list[Context]]:
        rows: dict[str, list[Context]] = {}
        if view := self._view:
            keys = [key for key in map(agent_key, self._rows) if key not in self._left_out]
            for window, category in filters_of(view):
                for key in keys:
                    row = view.row_of(key, window, category) | {"window": window, "category": category}
                    rows.setdefault(key, []).append(row)
        return rows

    def _link(self, target: str, /, **given: object) -> str | None:
        parameters = essentials(target, given)
        if target == "api.record":
            name = f"records/{record_name(parameters['run'])}"
            self._put(name, self._dashboard.required_runs().download(parameters["run"]))
            return name
        if target.startswith("api"):
            return None if parameters else self._documents.get(target)
        if not self._includes(target, parameters):
            return None
        # A copy of each for every window and category would be thousands of files, so a script reads these.
        for_script = ("window", "category") if target in ("agent", "book") else ()
        query = urlencode({key: parameters.pop(key) for key in for_script if key in parameters})
        name = "index.html" if target == self._first and not parameters else file_name(target, parameters)
        if name not in self._pages:
            self._pages.add(name)
            self._queue.append((name, target, parameters))
        return f"{name}?{query}" if query and target == "agent" else name

    def _includes(self, page: str, parameters: dict[str, str]) -> bool:
        if parameters.get("agent") in self._left_out:
            return False
        if parameters.get("page") == SEARCH_PAGE:
            return True
        lists_agents = page in ("round", "question", "books", "standings", "season", "asked") or (
            page == "board" and parameters.keys() != {"page"}
        )
        return not (lists_agents and self._left_out and int(parameters.get("page", 1)) > self._last_page)

    def _write_documents(self) -> None:
        dashboard, state = self._dashboard, self._state
        documents = {"runs": dashboard.runs.now().board()} if dashboard.runs else {}
        if self._view:
            documents["board"] = self._view.board() | dashboard.facts(state)
        if state.league:
            documents["league"] = state.league.summary | dashboard.facts(state)
            documents["verification"] = dashboard.check(state)
            if dashboard.has_bundle(state):
                bundle = dashboard.bundle()
                self._put(bundle.name, bundle.content)
                self._documents["api.bundle"] = bundle.name
        for name, document in documents.items():
            self._put(f"data/{name}.json", json.dumps(document, allow_nan=False).encode())
            self._documents[f"api.{name}"] = f"data/{name}.json"

    def _put(self, name: str, content: bytes) -> None:
        _change(self._folder / name, content)
        self._written.add(name)


def _earlier_files(folder: Path) -> set[str]:
    """Only a site's own files are ever replaced or removed."""
    if not (folder / MANIFEST).is_file():
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise BadInput(f"{folder} holds something other than a Sealcast site; choose an empty folder")
        return set()
    manifest = read_json(folder / MANIFEST, limit=1 << 30)
    if not isinstance(manifest, dict) or (manifest.get("format"), manifest.get("version")) != (
        _FORMAT,
        _VERSION,
    ):
        raise BadInput(f"{folder} holds a site that this release can't update; choose an empty folder")
    present = {file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file()}
    listed = manifest.get("files")
    return present & set(map(str, listed)) if isinstance(listed, list) else set()


def _change(path: Path, content: bytes | None) -> None:
    """Writes or removes a file. A site can always be written again, so nothing is synced to disk."""
    try:
        if content is None:
            path.unlink()
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
    except OSError as error:
        raise BadInput(f"cannot write {path}: {error.strerror}") from None
