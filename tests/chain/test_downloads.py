import inspect
import io
import json
import tarfile

import pytest

from sealcast.errors import SealcastError
from sealcast.support import downloads


@pytest.fixture
def bare_path(tmp_path, monkeypatch):
    monkeypatch.setenv("SEALCAST_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PATH", str(tmp_path))
    return tmp_path


def program(path, script):
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return path


def test_an_anvil_on_path_comes_first(bare_path):
    assert program(bare_path / "anvil", "") == downloads.anvil_path()


def test_with_neither_anvil_nor_npm_it_says_what_to_install(bare_path):
    with pytest.raises(SealcastError, match=r"install Node\.js with npm, or install Foundry"):
        downloads.anvil_path()


def test_a_download_without_its_pinned_hash_is_not_kept(bare_path):
    with tarfile.open(bare_path / "other.tgz", "w:gz") as archive:
        archive.addfile(tarfile.TarInfo("package/bin/anvil"), io.BytesIO())
    program(bare_path / "npm", f'/bin/cp {bare_path}/other.tgz "$5"')

    with pytest.raises(SealcastError, match="pinned hash"):
        downloads.anvil_path()
    assert not (bare_path / "cache").exists()


def test_after_fetching_all_nothing_needs_npm(bare_path, monkeypatch):
    build = {"bytecode": "0x60", "compilerOutput": {"evm": {"bytecode": {"object": "0x61"}}}}
    with monkeypatch.context() as patch:
        patch.setattr(downloads, "_fetch", lambda *_: json.dumps(build).encode())
        downloads.fetch_all()

    functions = inspect.getmembers(downloads, lambda each: inspect.getmodule(each) is downloads)
    found = {name: function() for name, function in functions if not name.startswith("_")}
    assert (found["ctf_bytecode"], found["chainlink_proxy_bytecode"]) == (b"\x60", b"\x61")
