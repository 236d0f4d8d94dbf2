import socket

import pytest

from sealcast.errors import SealcastError
from sealcast.local import anvil
from tests.support.cli import sealcast

OLD_GLIBC = """anvil: /lib/x86_64-linux-gnu/libm.so.6: version `GLIBC_2.35' not found (required by anvil)
anvil: /lib/x86_64-linux-gnu/libc.so.6: version `GLIBC_2.32' not found (required by anvil)"""
NO_LIBUSB = "dyld[7]: Library not loaded: /usr/local/opt/libusb/lib/libusb-1.0.0.dylib"


@pytest.fixture
def broken(tmp_path, monkeypatch):
    """Puts on PATH an anvil that says these words, and then runs this command."""
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")

    def install(words, then):
        (tmp_path / "anvil").write_text(f"#!/bin/sh\ncat >&2 <<'END'\n{words}\nEND\n{then}\n")
        (tmp_path / "anvil").chmod(0o755)
        return tmp_path / "anvil"

    return install


def failure(**options):
    with pytest.raises(SealcastError) as caught, anvil.local_chain(**options):
        pass
    return str(caught.value)


@pytest.mark.parametrize(
    ("words", "then", "expected"),
    [
        (OLD_GLIBC, "exit 1", "it needs glibc 2.35, and this system has"),
        (NO_LIBUSB, "exit 134", "it needs libusb"),
        ("error: unexpected argument '--cache-path' found", "exit 2", "run `foundryup`"),
        ("banner\n" * 200 + "Error: the disk is full", "exit 1", "code 1, and said: Error: the disk is full"),
        ("", "kill -9 $$", "ended by signal 9"),
    ],
    ids=range(5),
)
def test_the_cause_is_named(broken, words, then, expected):
    binary = broken(words, then)
    message = failure()
    assert expected in message and str(binary) in message


@pytest.mark.parametrize(("macos", "is_blamed"), [("14.6.1", True), ("15.0", False)])
def test_an_old_macos_is_named(broken, monkeypatch, macos, is_blamed):
    monkeypatch.setattr("platform.mac_ver", lambda: (macos, ("", "", ""), "arm64"))
    broken("dyld[7]: Symbol not found", "exit 134")
    assert (f"needs macOS 15, and this Mac has {macos}" in failure()) == is_blamed


def test_a_file_that_is_no_program_is_named(broken):
    broken("", "").write_bytes(b"\x7fELF" + bytes(100))
    assert "the file may be damaged" in failure()


def test_one_that_hangs_is_stopped(broken, monkeypatch):
    monkeypatch.setattr(anvil, "START_SECONDS", 0.05)
    broken("", "exec sleep 500")
    assert "opened no port in 0.05 seconds" in failure()


def test_the_real_one_with_its_port_taken():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "another program has its port" in failure(port=taken.getsockname()[1])


def test_a_command_prints_it_as_one_line(broken, tmp_path):
    broken(OLD_GLIBC, "exit 1")
    result = sealcast("demo", "--out", tmp_path / "out")
    assert result.code == 1 and "sealcast: Anvil did not start: it needs glibc 2.35" in result.err
