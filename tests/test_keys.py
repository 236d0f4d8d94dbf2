import json

import pytest
from eth_account import Account

from sealcast.chain.keys import PASSWORD_VARIABLE, keystore_address, load_account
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
