"""axe-core, the accessibility checker, which `scripts/setup dev` puts in node_modules."""

from pathlib import Path

_AXE = Path(__file__).parents[2] / "node_modules/axe-core/axe.min.js"
_RUN = """async more => (await axe.run({resultTypes: ["violations"], preload: false, ...more})).violations"""
# Only these depend on the scheme, so the others are run once.
_OF_COLOUR = {"runOnly": ["color-contrast", "link-in-text-block"]}


def serious_faults(page, schemes=("light", "dark")):
    """What axe rates serious or critical on a Playwright page as it stands, a line for each element."""
    # Evaluated, since the pages' policy would refuse it as a script tag.
    if not page.evaluate("'axe' in window"):
        page.evaluate(f"() => {{{_AXE.read_text()}\n}}")
    faults = []
    for scheme in schemes:
        page.emulate_media(color_scheme=scheme)
        faults += [
            f"{rule['id']} ({scheme}) at {node['target']}: {node['failureSummary']}"
            for rule in page.evaluate(_RUN, {} if scheme == schemes[0] else _OF_COLOUR)
            for node in rule["nodes"]
            if node["impact"] in ("serious", "critical")
        ]
    page.emulate_media(color_scheme="null")
    return faults
