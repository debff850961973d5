"""A server on loopback that follows OpenAI's chat completions API, with scripted replies."""

import json
import threading
from collections.abc import Iterator
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Response(NamedTuple):
    status: int
    body: object  # sent as JSON, unless it is text or an iterator of bytes
    headers: tuple = ()


class Request(NamedTuple):
    path: str
    headers: dict  # with lower-case names
    body: dict

    @property
    def text(self):
        return "\n".join(message["content"] for message in self.body["messages"])

    @property
    def schema(self):
        return self.body["response_format"]["json_schema"]["schema"]


SILENCE = object()  # the server never answers


def completion(content, finish_reason="stop", refusal=None):
    message = {"role": "assistant", "content": content, "refusal": refusal}
    body = {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 0,
        "model": "scripted",
        "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120},
    }
    return Response(200, body)


def tool_call(**arguments):
    """The model calls the tool that it was given."""
    response = completion(None, "tool_calls")
    function = {"name": "tool", "arguments": json.dumps(arguments)}
    call = {"id": "call_1", "type": "function", "function": function}
    response.body["choices"][0]["message"]["tool_calls"] = [call]
    return response


def failure(status, message="Something went wrong.", param=None):
    body = {"error": {"message": message, "type": "error", "param": param, "code": None}}
    return Response(status, body, (("retry-after-ms", "1"),))


class ModelServer(ThreadingHTTPServer):
    """Set `replies` to a list, whose last item repeats. `requests` has what was received.

    A reply is a dict (the model's JSON), text (its prose), a `Response`, `SILENCE`, or a function
    from the `Request` to one of those.
    """

    KEY = "sk-test-0123456789abcdef"

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.replies = [failure(500, "The test set no reply.")]
        self.requests = []
        self.closing = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def respond(self, request):
        self.requests.append(request)
        reply = self.replies.pop(0) if len(self.replies) > 1 else self.replies[0]
        reply = reply(request) if callable(reply) else reply
        if isinstance(reply, dict):
            reply = json.dumps(reply)
        return completion(reply) if isinstance(reply, str) else reply


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        response = self.server.respond(Request(self.path, headers, body))
        if response is SILENCE:
            self.server.closing.wait()
            return
        if isinstance(response.body, Iterator):
            with suppress(ConnectionError):
                self.send_response(response.status)
                self.end_headers()
                self.wfile.writelines(response.body)
            return
        is_text = isinstance(response.body, str)
        data = (response.body if is_text else json.dumps(response.body)).encode()
        with suppress(ConnectionError):  # the client has cancelled
            self.send_response(response.status)
            self.send_header("content-type", "text/html" if is_text else "application/json")
            self.send_header("content-length", str(len(data)))
            for header in response.headers:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *_):
        pass
