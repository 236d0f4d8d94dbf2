"""The manual's links lead somewhere, and the commands that it shows are ones that the program takes."""

import re
import shlex
from pathlib import Path

from sealcast.cli.main import build_parser
from sealcast.errors import BadInput

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
CODE = re.compile(r"^```.*?^```", re.MULTILINE | re.DOTALL)
PLACEHOLDERS = {"ADDRESS": "0x" + "11" * 20, "URL": "http://127.0.0.1:1", "DIR_OR_URL": ".", "N": "1"}


def prose(page):
    return CODE.sub("", page.read_text())


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        yield (page.parent / target).resolve() if target else page, anchor


def commands(page):
    for block in re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL):
        for line in re.findall(r"^sealcast (.*)", block.replace("\\\n", " "), re.MULTILINE):
            words = shlex.split(re.split(r" [|>&]", line)[0], comments=True)
            yield [PLACEHOLDERS.get(word, word) for word in words]


def test_every_link_leads_to_a_file_and_a_heading():
    broken = [
        (page.name, target.name, anchor)
        for page in PAGES
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_every_page_is_linked_from_another():
    linked = {target for page in PAGES for target, _ in links(page) if target != page}
    assert [page.name for page in PAGES[1:] if page not in linked] == []


def test_every_command_shown_is_understood():
    shown = [(page.name, words) for page in PAGES for words in commands(page)]
    refused = []
    for name, words in shown:
        try:
            build_parser(words[0]).parse_args(words)
        except BadInput as error:
            refused.append((name, shlex.join(words), str(error)))
    assert refused == []
    assert len(shown) > 50
