"""A visitor's hands on the round's form, in Playwright, and a stand-in for a wallet."""

import json
from contextlib import contextmanager

import httpx
from eth_account import Account
from playwright.sync_api import expect

from sealcast.protocol.primitives import to_hex
from tests.support.browser import PATIENCE_MS
from tests.support.league import address, key_of

PHONE = {"viewport": {"width": 390, "height": 720}, "is_mobile": True, "has_touch": True}
WALLET = """window.ethereum = {request: async (call) => {
    const reply = await window.askWallet(call);
    if (reply.error) throw reply.error;
    return reply.result;
}}"""


@contextmanager
def phone(context):
    """Fails the test on a script error or a breach of the policy. `page.sent` has every request."""
    context.set_default_timeout(PATIENCE_MS)
    page, trouble = context.new_page(), []
    page.sent = []
    page.on("request", page.sent.append)
    page.on("pageerror", lambda error: trouble.append(str(error)))
    page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
    try:
        yield page
    finally:
        context.close()
    assert [text for text in trouble if not text.startswith("Failed to load resource")] == []


def get(url):
    return httpx.get(url, trust_env=False, timeout=60).json()


def open_form(page, url, relayer):
    [round_] = get(f"{relayer}/v1/rounds?state=open")["rounds"]
    page.goto(f"{url}/rounds/{round_['id']}")
    expect(page.locator("#enter-form")).to_be_visible()
    return round_


def boxes(page, round_, kind="binary"):
    title = next(question["title"] for question in round_["questions"] if question["kind"] == kind)
    return page.get_by_role("group", name=title, exact=True).get_by_role("textbox")


def type_in(box, text):
    box.fill(text)
    box.press("Tab")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def seal(page, button="Seal as a draft"):
    press(page, button)
    expect(page.locator("#enter-progress")).to_contain_text("All sealed")


def posts(page):
    return [request.post_data_json for request in page.sent if request.method == "POST"]


def fits_the_screen(page):
    return page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]


class Wallet:
    """Has only another chain, declines once, and gives `v` as 0 or 1 as hardware wallets do."""

    def __init__(self):
        self.chain_id, self.has_declined, self.added = 1, False, {}

    def answer(self, call):
        method, params = call["method"], call["params"]
        if method == "wallet_addEthereumChain":
            self.added[params[0]["chainId"]] = params[0]
        if method == "wallet_switchEthereumChain":
            if params[0]["chainId"] not in self.added:
                return {"error": {"code": 4902, "message": "Unrecognized chain ID"}}
            self.chain_id = int(params[0]["chainId"], 16)
        if method != "eth_signTypedData_v4":
            known = {"eth_requestAccounts": [address("wallet").lower()], "eth_chainId": hex(self.chain_id)}
            return {"result": known.get(method)}
        message = json.loads(params[1])
        if message["domain"]["chainId"] != self.chain_id or "EIP712Domain" not in message["types"]:
            return {"error": {"code": -32602, "message": "Provided chainId must match the active chainId"}}
        if not self.has_declined:
            self.has_declined = True
            return {"error": {"code": 4001, "message": "User rejected the request."}}
        signature = bytes(Account.sign_typed_data(key_of("wallet"), full_message=message).signature)
        return {"result": to_hex(signature[:64] + bytes([signature[64] - 27]))}
