"""A server on loopback that acts as UiPath's LLM gateway for one run's judges and simulation."""

import asyncio
import json
import secrets
import threading
from collections import Counter
from concurrent.futures import CancelledError, Future
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Self

from pydantic import ValidationError

from evalset._base.text import pluralize
from evalset._features.llm import runner_hook
from evalset._features.llm.client import ModelClient, Usage
from evalset._features.llm.endpoint import Endpoint
from evalset._features.llm.errors import ModelError, schema_problem
from evalset._features.llm.gateway_calls import GatewayCalls, GatewayRequest
from evalset._json.values import JsonObject

_MAX_REQUEST_BYTES = 20_000_000
_MAX_FAILURE_NOTES = 3
_POLL_SECONDS = 0.02  # how long closing can take


class Translator:
    """Passes UiPath's requests to the user's own model, while inside a `with` block.

    It passes on no headers, so a UiPath token never reaches the model.
    """

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self.failures: Counter[str] = Counter()  # requests that got no answer, by the reason
        self.is_connected = False  # the runner has said that its judges come here
        self._pending: set[Future[JsonObject]] = set()
        self._client = ModelClient(endpoint)
        self._calls = GatewayCalls(self._client)
        self._secret = secrets.token_urlsafe(24)

    @property
    def usage(self) -> Usage:
        return self._client.usage

    @property
    def is_waiting(self) -> bool:
        """Whether a request is waiting for the model's answer."""
        return bool(self._pending)

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self._server.server_address[1]}/{self._secret}"

    @property
    def variables(self) -> dict[str, str]:
        """The environment variables for the runner, whose `sitecustomize.py` runs the hook."""
        return {
            runner_hook.HOOK_VARIABLE: runner_hook.__file__,
            runner_hook.URL_VARIABLE: self.url,
            runner_hook.MODEL_VARIABLE: self.endpoint.model,
        }

    def notes(self) -> list[str]:
        """Report the model's use and its failures, which an agent may hide in a simulated tool."""
        if not self.usage.calls:
            return []
        model, host = self.endpoint.model, self.endpoint.host
        notes = [f"Judges and simulation used {model} at {host}: {self.usage}."]
        for reason, count in self.failures.most_common(_MAX_FAILURE_NOTES):
            notes.append(f"{pluralize(count, 'request')} to {model} failed: {reason}.")
        return notes

    def __enter__(self) -> Self:
        self._server = _Server(self)
        self._loop = asyncio.new_event_loop()
        self._closing = asyncio.Event()
        threading.Thread(target=self._run_loop, daemon=True).start()
        threading.Thread(
            target=self._server.serve_forever, args=(_POLL_SECONDS,), daemon=True
        ).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()
        self._loop.call_soon_threadsafe(self._closing.set)

    def _run_loop(self) -> None:
        """Make every call to the model on one loop, which cancels those left when it closes."""
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._closing.wait())

    def respond(self, path: str, feature: str, body: bytes) -> tuple[HTTPStatus, JsonObject]:
        """Answer one request, on its own thread."""
        secret, slash, rest = path.removeprefix("/").partition("/")
        route = slash + rest
        if not secrets.compare_digest(secret.encode(), self._secret.encode()):
            return _error(HTTPStatus.NOT_FOUND, "this is not a request of this run")
        if route == runner_hook.GREETING_ROUTE:
            self.is_connected = True
            return HTTPStatus.OK, {}
        if route != runner_hook.ROUTE or feature != runner_hook.EVALUATION_FEATURE:
            return _error(HTTPStatus.FORBIDDEN, "only judges and simulation may use this model")
        try:
            request = GatewayRequest.model_validate_json(body)
        except ValidationError as error:
            problem = f"cannot translate uipath's request at {schema_problem(error)}"
            return _error(HTTPStatus.BAD_REQUEST, problem)
        answering = asyncio.run_coroutine_threadsafe(self._calls.answer(request), self._loop)
        self._pending.add(answering)
        try:
            return HTTPStatus.OK, answering.result()
        except ModelError as error:
            if request.response_format is None:  # otherwise UiPath asks again, for a tool call
                self.failures[error.message] += 1
            return _error(HTTPStatus.FAILED_DEPENDENCY, error.message)
        except CancelledError:
            return _error(HTTPStatus.GONE, "the run has ended")
        finally:
            self._pending.remove(answering)


def _error(status: HTTPStatus, message: str) -> tuple[HTTPStatus, JsonObject]:
    return status, {"error": {"message": message}}


class _Server(ThreadingTCPServer):
    """Used instead of `HTTPServer`, which looks up this machine's name. That can take seconds."""

    daemon_threads = True
    request_queue_size = 128  # each of the runner's workers can connect at once

    def __init__(self, translator: Translator) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.translator = translator

    def handle_error(self, *_: object) -> None:
        """Print no traceback over the screen. The runner reports the broken connection."""


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def do_POST(self) -> None:
        length = int(self.headers.get("content-length", 0))
        if 0 <= length <= _MAX_REQUEST_BYTES:
            feature = self.headers.get(runner_hook.FEATURE_HEADER, "")
            body = self.rfile.read(length)
            status, response = self.server.translator.respond(self.path, feature, body)
        else:
            status, response = _error(HTTPStatus.BAD_REQUEST, "the request is over 20 MB")
        data = json.dumps(response).encode()
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_: object) -> None:
        """Log nothing, because the path holds the secret."""
