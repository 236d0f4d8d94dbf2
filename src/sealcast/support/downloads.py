"""What a local chain needs of other people's, fetched once through npm into the user's cache.

That is Anvil, and the builds of Gnosis's ConditionalTokens (which is LGPL) and of Chainlink's proxy. Running
this module fetches them all, for a machine that will have no npm or no network.
"""

import base64
import hashlib
import json
import os
import platform
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path
from typing import NamedTuple

from sealcast.errors import SealcastError
from sealcast.support.files import cache_dir, write_atomically

ANVIL_VERSION = "1.7.1"
_ANVIL_SHA512 = {
    "linux-amd64": "+XmShybEaxfCrr0OUUZwYEy2OnYZt5pHH9TzBtLv3+VrK0O/ANuNSVEahqNhKHlgX7GRJ59383ofNhxkRWIYTg==",
    "linux-arm64": "ykHJmFOGdBR8+9smOKBm9ZZDCCCkLQctiHOAddLvmYx9mPeBDMfq6jP51hKYsO5MG8ClPLSlWe+JpiXPjoXgBQ==",
    "darwin-amd64": "OgwzwY+FsGrsPyDv4mmbhOwARO8s37YHrm2qaNzgSH4VlKnXgJCrnoT7bpgOhLyBPtxXjBT8L2E3b79deesXRg==",  # noqa: E501
    "darwin-arm64": "JNeu3+A3f/npXLn8SR8EahVcqE7BpO9VQZMcPvSIy27/RNc1GsoEBvSLR99aSvt8sGKWAgNg/EzrtjAPq6mxcA==",  # noqa: E501
}
_PROCESSORS = {"x86_64": "amd64", "amd64": "amd64", "aarch64": "arm64", "arm64": "arm64"}
_NPM_TIMEOUT = 600


class _Build(NamedTuple):
    package: str
    version: str
    sha512: str
    member: str
    bytecode_at: tuple[str, ...]  # the keys that lead to it in the member's JSON


_CONTRACTS = {
    "ConditionalTokens": _Build(
        "@gnosis.pm/conditional-tokens-contracts",
        "1.0.3",
        "tsGh+tiCb06UCUg3F8N5Gpo/MTsdMLQ7Wbu2AiWGaj9bga9rWgnu2/QVtLY3hneFdrSAjzlu/eFmhQt+5b7kSA==",
        "build/contracts/ConditionalTokens.json",
        ("bytecode",),
    ),
    "AggregatorProxy": _Build(
        "@chainlink/contracts",
        "0.1.7",  # An old version, since it holds the compiled proxy and so needs no compiler.
        "txVkGrwFYnyLUC/I5hTe7yZK7fjmB6YFULfBHqryRuREUmGd4bdpXfrcUUsZycmWibanp69QVyQBpsDrPhWsjw==",
        "abi/v0.6/AggregatorProxy.json",
        ("compilerOutput", "evm", "bytecode", "object"),
    ),
}


def fetch_all() -> None:
    anvil_path()
    for name in _CONTRACTS:
        _bytecode(name)


def anvil_path() -> Path:
    if installed := shutil.which("anvil"):
        return Path(installed)
    advice = "install Foundry (https://getfoundry.sh), which puts anvil on PATH"
    target = f"{sys.platform}-{_PROCESSORS.get(platform.machine().lower(), platform.machine())}"
    if target not in _ANVIL_SHA512:
        raise SealcastError(f"there is no ready-made anvil for {target}: {advice}")
    path = cache_dir() / f"anvil-{ANVIL_VERSION}-{target}"
    if not path.exists():
        package = f"@foundry-rs/anvil-{target}@{ANVIL_VERSION}"
        binary = _fetch(package, _ANVIL_SHA512[target], "bin/anvil", f"install Node.js with npm, or {advice}")
        write_atomically(path, binary)
    if not os.access(path, os.X_OK):  # A cache that was filled beforehand may be read-only.
        path.chmod(0o755)
    return path


def ctf_bytecode() -> bytes:
    return _bytecode("ConditionalTokens")


def chainlink_proxy_bytecode() -> bytes:
    return _bytecode("AggregatorProxy")


def _bytecode(name: str) -> bytes:
    build = _CONTRACTS[name]
    path = cache_dir() / f"{name}-{build.version}.bin"
    if not path.exists():
        package = f"{build.package}@{build.version}"
        found = json.loads(_fetch(package, build.sha512, build.member, "install Node.js with npm"))
        for key in build.bytecode_at:
            found = found[key]
        write_atomically(path, bytes.fromhex(found[2:]))
    return path.read_bytes()


def _fetch(package: str, sha512: str, member: str, advice: str) -> bytes:
    if (npm := shutil.which("npm")) is None:
        raise SealcastError(f"a local chain needs {package}, and npm is not on PATH: {advice}")
    print(f"Fetching {package} (once)", file=sys.stderr, flush=True)
    with tempfile.TemporaryDirectory(prefix="sealcast-") as folder:
        command = [npm, "pack", "--ignore-scripts", "--loglevel=error", "--pack-destination", folder, package]
        try:
            done = subprocess.run(command, capture_output=True, text=True, timeout=_NPM_TIMEOUT, check=False)
        except subprocess.TimeoutExpired:
            raise SealcastError(f"npm did not fetch {package} in {_NPM_TIMEOUT} seconds") from None
        archive = next(Path(folder).glob("*.tgz"), None)
        if done.returncode or archive is None:
            reason = done.stderr.strip().partition("\n")[0]
            raise SealcastError(f"npm could not fetch {package} ({reason}): check the network, or {advice}")
        if base64.b64encode(hashlib.sha512(archive.read_bytes()).digest()).decode() != sha512:
            raise SealcastError(f"{package} does not have its pinned hash, so it was not used")
        with tarfile.open(archive) as files:
            content = files.extractfile(f"package/{member}")
            assert content is not None
            return content.read()


if __name__ == "__main__":
    try:
        fetch_all()
    except SealcastError as error:
        sys.exit(str(error))
