from functools import partial

from sealcast.chain import keys


def set_password(monkeypatch):
    """Keystores that are made after this open in no time, where real ones take a second."""
    monkeypatch.setenv("SEALCAST_KEYSTORE_PASSWORD", "a test's password")
    monkeypatch.setattr(keys, "_write_keystore", partial(keys._write_keystore, kdf="pbkdf2", iterations=1))
