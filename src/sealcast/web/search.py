"""What a search finds. static/search.js does the same for a static site, with these patterns and tables."""

import re
import unicodedata
from collections.abc import Callable

# As pages and wallets show an address: 0x1234…abcd.
_SHORTENED_ADDRESS = "^(0x[0-9a-f]*)(?:…|[.]{2,})([0-9a-f]*)$"
_DOUBLE_QUOTES = '"\u201c\u201d\u201e\u201f\xab\xbb'
_PHRASE_OR_WORD = f"[{_DOUBLE_QUOTES}][^{_DOUBLE_QUOTES}]+[{_DOUBLE_QUOTES}]|[^\\s{_DOUBLE_QUOTES}]+"
_APOSTROPHES = "'`\u02bc\u2018\u2019\u201a\u201b\u2032"
_DASHES = "-\u2010\u2011\u2012\u2013\u2014\u2015\u2212"
ACCENTS = "".join(map(chr, range(0x300, 0x370)))
_FOLDS = {
    **dict.fromkeys([*ACCENTS, *_APOSTROPHES, *_DOUBLE_QUOTES, "\xad", "\u200b"], ""),
    **dict.fromkeys(_DASHES, " "),
    # Letters that Unicode does not take apart, but people type plainly.
    **{"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "æ": "ae", "œ": "oe", "ß": "ss"},
    "\N{GREEK SMALL LETTER FINAL SIGMA}": "\N{GREEK SMALL LETTER SIGMA}",
}
_TRANSLATION = str.maketrans(_FOLDS)

SCRIPT_RULES = {"address": _SHORTENED_ADDRESS, "term": _PHRASE_OR_WORD, "folds": _FOLDS}


def searchable(text: str) -> str:
    """Without case, accents, quotes or dashes. JavaScript has no `casefold`, hence the two steps."""
    plain = unicodedata.normalize("NFKD", text.replace("\N{ACUTE ACCENT}", "")).upper().lower()
    return " ".join(plain.translate(_TRANSLATION).split())


def matcher(query: str) -> Callable[[str], bool]:
    """Whether a `searchable` text has every word and quoted phrase, or ends with a shortened address."""
    if shortened := re.match(_SHORTENED_ADDRESS, query.strip().lower()):
        start, end = shortened.groups()
        return lambda text: text[-42:].startswith(start) and text.endswith(end)
    terms = sorted(map(searchable, re.findall(_PHRASE_OR_WORD, query)), key=len, reverse=True) or [""]
    longest = terms[0]  # which turns most texts away at once
    return lambda text: longest in text and all(term in text for term in terms)
