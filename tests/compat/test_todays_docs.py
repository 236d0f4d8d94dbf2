"""Today's Python blocks, where they differ from a release's.

Blocks that start with a file's name are run by tests/agents/test_docs.py, and the block that needs a
server of paper accounts by tests/league/test_paper_accounts.py.
"""

import re
from pathlib import Path

from tests.compat.examples import BLOCKS, run_python
from tests.compat.internals import ROOT
from tests.compat.world import python_blocks, read_json, sealcast


def test_each_new_python_block_runs(world):
    pages = (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
    blocks = [block for page in pages for block in python_blocks(page)]
    assert blocks
    for block in sorted(set(blocks) - {released.text for released in BLOCKS.values()}):
        if strategy := re.match(r"def (\w+)\(view\)", block):
            Path("paper/todays.py").write_text(block)
            Path("paper/spec.toml").write_text(
                'bars = "bars.csv"\nbenchmark = "INDEX"\nallow = ["limit", "stop"]\n'
                f'strategies = ["todays:{strategy[1]}"]'
            )
            assert sealcast("paper", "run", "paper/spec.toml")["runs"][0]["valid"], block
        elif not re.match(r"# \S+\.py\n", block) and "PaperAccount" not in block:
            # The verifiers' page takes these two as given.
            given = {"url": world.chain.url, "arena": read_json("sealcast-deployment.json")["arena"]}
            assert run_python(block, **given) or "print(" not in block, block
