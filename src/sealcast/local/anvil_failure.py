"""Says why Anvil did not start, and what to do about it."""

import platform
import re
import signal
import sys
from pathlib import Path

from sealcast.errors import SealcastError
from sealcast.support.text import shorten

_MACOS_ON_ARM = 15
# A shell's exit codes. A signal's number is added to the last.
_CANNOT_RUN, _NOT_FOUND, _SIGNALLED = 126, 127, 128
_ELSEWHERE = "use a newer system or the Docker image, or put an anvil that was built for this one on PATH"


def start_failure(binary: Path, output: str, code: int) -> SealcastError:
    cause = f": {remedy}" if (remedy := _remedy(output, code)) else ""
    if code > _SIGNALLED and code - _SIGNALLED in signal.valid_signals():
        ending = f"was ended by signal {code - _SIGNALLED} ({signal.strsignal(code - _SIGNALLED)})"
    else:
        ending = f"exited with code {code}"
    return SealcastError(f"Anvil did not start{cause}. {binary} {ending}{_words(output)}")


def start_timeout(binary: Path, output: str, seconds: float) -> SealcastError:
    return SealcastError(
        "Anvil did not start: check that `anvil --version` works, and that the machine is not overloaded. "
        f"{binary} opened no port in {seconds:g} seconds{_words(output)}"
    )


def _words(output: str) -> str:
    """From the first error on, since a banner may come before it."""
    error = re.search(r"^.*(error|panicked)", output, re.IGNORECASE | re.MULTILINE)
    said = " ".join(output[error.start() if error else 0 :].split())
    return f", and said: {shorten(said, 600)}" if said else ", and said nothing"


def _remedy(output: str, code: int) -> str | None:
    if minors := re.findall(r"GLIBC_2\.(\d+)\S* not found", output):
        have = platform.libc_ver()[1] or "an older one"
        return f"it needs glibc 2.{max(map(int, minors))}, and this system has {have}; {_ELSEWHERE}"
    if "libusb" in output:
        return "it needs libusb" + ("; run `brew install libusb`" if sys.platform == "darwin" else "")
    if "Address already in use" in output:
        return "another program has its port"
    if "unexpected argument" in output:
        return "it is too old; run `foundryup` for Foundry 1.7 or later, or take this anvil off PATH"
    macos, _, processor = platform.mac_ver()
    is_old_mac = bool(macos) and processor == "arm64" and int(macos.partition(".")[0]) < _MACOS_ON_ARM
    if is_old_mac and ("dyld" in output or code > _SIGNALLED):
        return f"it needs macOS {_MACOS_ON_ARM}, and this Mac has {macos}; {_ELSEWHERE}"
    if code == _NOT_FOUND and sys.platform == "linux" and platform.libc_ver()[0] != "glibc":
        return "it needs glibc, which this system lacks; use the Docker image, or put a musl build on PATH"
    if code == _CANNOT_RUN or (code == _SIGNALLED + signal.SIGSEGV and not output):
        return (
            "the file may be damaged, for another processor, or on a disk that runs no programs; "
            "delete it to have it fetched again, or set SEALCAST_CACHE to another folder"
        )
    return None
