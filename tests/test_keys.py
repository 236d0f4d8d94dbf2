import json

import pytest
from eth_account import Account

from sealcast.chain.calls import Call
from sealcast.chain.keys import (
    KEY_VARIABLE,
    PASSWORD_VARIABLE,
    create_keystore_for,
    create_keystore_like,
    keystore_address,
    load_account,
)
from sealcast.chain.sending.fees import Fees
from sealcast.chain.sending.refusals import sign
from sealcast.errors import BadInput


def test_a_keystore_that_states_another_address_than_its_keys_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv(PASSWORD_VARIABLE, "secret")
    account, path = Account.create(), tmp_path / "keystore.json"
    document = Account.encrypt(account.key, "secret", iterations=2)
    path.write_text(json.dumps(document))
    assert keystore_address(path) == load_account(path).address == account.address

    path.write_text(json.dumps(document | {"address": "11" * 20}))
    with pytest.raises(BadInput, match="states another address"):
        load_account(path)


@pytest.mark.parametrize("key", ["00" * 32, "ff" * 32, "07" * 31])
def test_a_number_that_is_no_key_is_refused(monkeypatch, key):
    monkeypatch.setenv(KEY_VARIABLE, key)
    with pytest.raises(BadInput, match="does not hold a private key"):
        load_account()


@pytest.mark.parametrize("to", [None, "0x" + "11" * 20])
def test_transactions_are_signed_as_eth_account_signs_them(to):
    for nonce in range(4):
        fields = {"chainId": 137, "nonce": nonce, "gas": 90_000, "data": b"\0\1"}
        fields |= {"maxFeePerGas": 7, "maxPriorityFeePerGas": 3} | ({"to": to} if to else {})
        expected = Account.sign_transaction(fields, b"\7" * 32).raw_transaction
        assert sign(b"\7" * 32, 137, Call(to, b"\0\1", "a test", 90_000), nonce, Fees(7, 3)) == expected


def test_only_a_local_chain_s_key_gets_a_password_beside_it(tmp_path, monkeypatch):
    monkeypatch.delenv("SEALCAST_KEYSTORE_PASSWORD", raising=False)
    create_keystore_for(31337, old := tmp_path / "old.json")
    with pytest.raises(BadInput, match="needs a password"):
        create_keystore_for(137, tmp_path / "paper.json")
    with pytest.raises(BadInput, match="needs a password"):
        create_keystore_like(137, old, tmp_path / "next.json")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["old.json", "old.json.password"]
