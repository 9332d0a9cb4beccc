#!/usr/bin/env python3
"""Own a stet sidecar over stdio: propose one edit, show its diff, and commit it.

    python3 client.py WORKSPACE FILE OLD_TEXT NEW_TEXT

It needs `stet` on PATH and nothing but Python's standard library.
"""
import json
import subprocess
import sys


class StetError(Exception):
    pass


class Sidecar:
    def __init__(self, root):
        # --lines frames one JSON message a line, which saves parsing LSP's headers.
        self.process = subprocess.Popen(
            ["stet", "serve", "--lines", "--root", root], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self.last_id = 0

    def send(self, **message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()

    def call(self, method, **params):
        self.last_id += 1
        self.send(id=self.last_id, method=method, params=params)
        for line in self.process.stdout:
            message = json.loads(line)
            if "method" in message:
                continue  # a notification, such as stet/changed
            if "error" in message:
                error = message["error"]
                raise StetError(f"{error['message']}\n{error.get('data', {}).get('hint', '')}")
            return message["result"]
        raise StetError("the sidecar ended")

    def close(self):
        self.process.communicate()  # the end of its input ends the sidecar


def main(root, path, old_text, new_text):
    sidecar = Sidecar(root)
    try:
        # "stet": this client reviews proposals itself.
        sidecar.call("initialize", clientInfo={"name": "client.py"}, capabilities={"experimental": {"stet": True}})
        sidecar.send(method="initialized", params={})

        result = sidecar.call("stet/patch_file", path=path, old_text=old_text, new_text=new_text)
        if result.get("status") == "pending":
            proposal = result["proposal"]
            # A diff is exact, so escape what a terminal would act on.
            print("".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in proposal["diff"]), end="")
            # Nothing is written yet. This is where a real client asks its user.
            result = sidecar.call("stet/commit", id=proposal["id"])
        print(result.get("status", "unchanged"), result.get("change_id", ""))
    except StetError as error:
        sys.exit(str(error))
    finally:
        sidecar.close()


if __name__ == "__main__":
    if len(sys.argv) != 5:
        sys.exit(__doc__)
    main(*sys.argv[1:])
