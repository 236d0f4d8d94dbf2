"""Stands in for main.py by making the requests that it was recorded making. It needs no package.

`--stop-after N` ends with exit code 3 after N forecasts, and `--hang` waits to be killed there instead.
"""

import argparse
import json
import os
import time
import urllib.request
from pathlib import Path

RECORDED = json.loads(Path(__file__).with_name("requests.json").read_text())


def send(path, body=None):
    headers = {"Authorization": f"Token {os.environ['METACULUS_TOKEN']}", "Content-Type": "application/json"}
    content = json.dumps(body).encode() if body else None
    request = urllib.request.Request(os.environ["METACULUS_API_BASE_URL"] + path, content, headers)
    with urllib.request.urlopen(request) as reply:
        return json.load(reply)


def main(stop_after, hang):
    ids, replies, forecasts = {}, [], 0
    Path("environment.json").write_text(json.dumps(dict(os.environ)))
    for exchange in RECORDED["exchanges"]:
        body = exchange["body"]
        if body is None:
            replies.append(reply := send(exchange["path"]))
            Path("listed.json").write_text(json.dumps(replies))
            then = {post["question"]["type"]: post["id"] for post in exchange["reply"]["results"]}
            # As the template does, it skips what it has answered.
            wanted = [post["question"] for post in reply["results"]]
            ids |= {then[each["type"]]: each["id"] for each in wanted if not each["my_forecasts"]["history"]}
        elif isinstance(body, list) and body[0]["question"] in ids:
            if forecasts == stop_after:
                time.sleep(600 * hang)
                raise SystemExit(3)
            send(exchange["path"], [body[0] | {"question": ids[body[0]["question"]]}])
            forecasts += 1
            with Path("paid").open("a") as paid:
                print(ids[body[0]["question"]], file=paid)
        elif isinstance(body, dict) and body["on_post"] in ids:
            send(exchange["path"], body | {"on_post": ids[body["on_post"]]})


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--stop-after", type=int)
    parser.add_argument("--hang", action="store_true")
    main(**vars(parser.parse_args()))
