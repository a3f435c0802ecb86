"""A stand-in on loopback for ntfy and for Slack's incoming webhooks."""

import json
import ssl
import subprocess
import threading
import time
from dataclasses import dataclass
from email.header import decode_header, make_header
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from harness import until

SECRET = "s3cret-topic"
# With this in its environment, squeakd reaches the stand-in whatever proxy is set.
NO_PROXY = {"no_proxy": "*"}
HANG = "hang"


@dataclass
class Post:
    """`title` and `text` are what a reader would be shown."""

    title: str
    text: str
    headers: Message
    body: bytes
    status: object
    arrived_s: float


def read_ntfy(headers, body):
    """ntfy would make an attachment of a body that is too long, or is not UTF-8."""
    assert len(body) < 4096
    return str(make_header(decode_header(headers["Title"]))), body.decode()


def read_slack(headers, body):
    """Slack would make mentions and links of what is in angle brackets, and markup of what is
    outside a block of code."""
    assert headers["Content-Type"] == "application/json"
    text = json.loads(body)["text"]
    assert len(text) <= 4000 and "<" not in text and ">" not in text
    before, block, after = text.split("```")
    assert not before and not after
    block = block.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
    return block[1:-1].split("\n", 1)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        stand_in = self.server.stand_in
        body = self.rfile.read(int(self.headers["Content-Length"]))
        try:
            assert self.path == f"/{SECRET}"
            title, text = stand_in.read(self.headers, body)
        except Exception as error:
            stand_in.malformed.append((error, self.path, body))
            return self.send_error(400)
        status = stand_in.next_statuses.pop(0) if stand_in.next_statuses else stand_in.status
        stand_in.requests.append(Post(title, text, self.headers, body, status, time.monotonic()))
        if status == HANG:
            return stand_in.is_closed.wait()
        self.send_response(status)
        if status == 429:
            self.send_header("Retry-After", str(stand_in.retry_after_s))
        if status == 307:
            self.send_header("Location", stand_in.url)
        self.end_headers()
        self.wfile.write(self.path.encode())  # Servers often repeat the path in their errors.

    def log_message(self, *arguments):
        pass


class PostServer:
    """Use it in a `with`, which fails if a request was not in the service's form.

    It answers with `next_statuses` in turn, and then with `status`. With `tls_folder` it speaks
    HTTPS, with a certificate that nobody has signed."""

    def __init__(self, form="ntfy", tls_folder=None):
        self.form = form
        self.read = {"ntfy": read_ntfy, "slack": read_slack}[form]
        self.status, self.next_statuses, self.retry_after_s = 200, [], 1
        self.requests, self.malformed = [], []
        self.is_closed = threading.Event()
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.stand_in = self
        if tls_folder:
            self.use_tls(tls_folder / "stand-in.pem")
        scheme = "https" if tls_folder else "http"
        self.url = f"{scheme}://127.0.0.1:{self.server.server_port}/{SECRET}"

    def use_tls(self, path):
        request = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=127.0.0.1".split()
        subprocess.run([*request, "-keyout", path, "-out", path], check=True, capture_output=True)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(path)
        self.server.socket = context.wrap_socket(self.server.socket, server_side=True)

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.is_closed.set()
        self.server.shutdown()
        self.server.server_close()
        assert not self.malformed

    def section(self, fault_after_s=86400):
        return (
            f"[notify]\nurl = {self.url}\nformat = {self.form}\nfault_after_s = {fault_after_s}\n"
        )

    def posts(self):
        """The requests that it has accepted."""
        return [post for post in list(self.requests) if post.status == 200]

    def lines(self):
        return [line for post in self.posts() for line in post.text.split("\n")]

    def wait(self, words):
        """The first accepted post that has these words in its text."""
        return until(lambda: [post for post in self.posts() if words in post.text])[0]
