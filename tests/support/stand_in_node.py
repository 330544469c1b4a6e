"""A stand-in for a node with GPUs, for testing the commands that talk to one."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def stand_in_node(service, run_job):
    """Yields the URL of a server that answers a job with `run_job(request)`.

    The real service answers every other request.
    """

    class Handler(BaseHTTPRequestHandler):
        def answer(self, status, text):
            self.send_response(status)
            self.send_header("Content-Length", str(len(text.encode())))
            self.end_headers()
            self.wfile.write(text.encode())

        def do_GET(self):
            # Without this CPU in the list, the command takes the service for another node.
            if "scope=local" in self.path:
                return self.answer(200, '{"items":[]}')
            # A node knows its own GPU by its id in any letter case.
            answer = service.call("GET", self.path.replace("gpu-a", "GPU-a"))
            self.answer(answer.status, answer.text)

        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            self.answer(202, json.dumps(run_job(request)))

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
