"""Writes a study's tables, figures and method into a folder."""

from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from sealcast.errors import BadInput
from sealcast.studies import writeup
from sealcast.studies.analysis import Analysis
from sealcast.support.files import write_atomically
from sealcast.tables import csv_bytes

FIGURES_NEED = "figures need matplotlib: in the clone, run pip install '.[figures]'"
_FIGURES = ("intervals", "calibration", "cumulative", "pairs")
_METHOD_START = "% SHA-256 "


def can_draw() -> bool:
    return find_spec("matplotlib") is not None


def write_study(study: Analysis, folder: Path) -> list[Path]:
    """Without matplotlib, everything but the figures."""
    files = {name: text.encode(errors="backslashreplace") for name, text in _texts(study)}
    for name in _tables(study):
        if rows := getattr(study, name):
            basis = {"cluster": study.design.cluster} if "low" in rows[0] else {}
            files[f"{name}.csv"] = csv_bytes(
                [*rows[0], *basis], [[*row.values(), *basis.values()] for row in rows]
            )
    if can_draw():
        from sealcast.studies import figures

        for name, figure in figures.draw(study).items():
            files |= {f"{name}.{kind}": data for kind, data in figures.rendered(figure).items()}
    if any((folder / name).resolve() == study.source.file for name in files):
        raise BadInput(f"the study would overwrite its own input, {study.source.file}; choose another folder")
    earlier = list(_of_an_earlier_study(study, folder))
    for name, data in files.items():
        write_atomically(folder / name, data)
    for path in earlier:
        if path.name not in files and path.resolve() != study.source.file:
            path.unlink(missing_ok=True)
    return [folder / name for name in sorted(files)]


def _tables(study: Analysis) -> list[str]:
    return [*writeup.sheets(study), "misses"]


def _of_an_earlier_study(study: Analysis, folder: Path) -> Iterator[Path]:
    """A table or a figure is written in several formats, so a lone `dates.csv` is the user's own."""
    try:
        if not (folder / "method.tex").read_bytes().startswith(_METHOD_START.encode()):
            return
    except OSError:
        return
    for names, kinds in ((_tables(study), ("csv", "md", "tex")), (_FIGURES, ("pdf", "svg"))):
        for name in names:
            found = [path for kind in kinds if (path := folder / f"{name}.{kind}").is_file()]
            yield from found if len(found) > 1 else ()


def _texts(study: Analysis) -> Iterator[tuple[str, str]]:
    paragraphs = [writeup.method(study), *study.warnings]
    yield "method.md", "\n\n".join(map(writeup.markdown_text, paragraphs)) + "\n"
    # TeX would not break the hash, which is too long to fit in a line beside other words.
    digest = study.source.sha256
    breakable = r"\allowbreak{}".join(digest[start : start + 8] for start in range(0, len(digest), 8))
    latex = "\n\n".join(map(writeup.latex_text, paragraphs))
    yield "method.tex", f"{_METHOD_START}{digest}\n{latex.replace(digest, breakable)}\n"
    if study.misses:
        yield "misses.md", writeup.misses_markdown(study)
    for name, sheet in writeup.sheets(study).items():
        if sheet.rows:
            yield f"{name}.md", sheet.as_markdown()
            yield f"{name}.tex", sheet.as_latex()
