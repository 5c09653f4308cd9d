"""How every call is made: with the token and a deadline, and again if the server goes away."""

import contextlib
import copy
import importlib
import math
import pkgutil
import re
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

import grpc
from google.protobuf.message import Message

from . import v1

Response = TypeVar("Response", bound=Message)
Outcome = TypeVar("Outcome")


class Error(Exception):
    """A call or a job failed. The message names the cause, and what to change."""

    def __init__(self, code: grpc.StatusCode, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return f"{self.message} ({self.code.name})"


def is_local(address: str) -> bool:
    return re.fullmatch(r"unix:.*|(localhost|127(\.\d+){3}|\[::1\]):\d+", address) is not None


def open_channel(address: str, credentials: grpc.ChannelCredentials | None) -> grpc.Channel:
    options = {
        "grpc.keepalive_time_ms": 30_000,
        "grpc.keepalive_timeout_ms": 20_000,
        "grpc.http2.max_pings_without_data": 0,  # A watch can be quiet for long.
        "grpc.initial_reconnect_backoff_ms": 100,
        "grpc.max_reconnect_backoff_ms": 1_000,
        "grpc.use_local_subchannel_pool": 1,  # Otherwise a new client inherits another's backoff.
        "grpc.enable_retries": 0,  # gRPC need not keep copies of what this module repeats.
        "grpc.enable_http_proxy": int(not is_local(address)),
        "grpc.max_receive_message_length": 64 << 20,
    }.items()
    if credentials is None:
        return grpc.insecure_channel(address, list(options))
    return grpc.secure_channel(address, credentials, list(options))


def _methods(channel: grpc.Channel) -> dict[str, Any]:
    """The methods of all generated stubs, by name."""
    methods = {}
    for module in pkgutil.iter_modules(v1.__path__, f"{v1.__name__}."):
        if module.name.endswith("_grpc"):
            for name, stub in vars(importlib.import_module(module.name)).items():
                if name.endswith("Stub"):
                    methods.update(vars(stub(channel)))
    return methods


class Connection:
    """Calls are named by their requests: GetJobRequest goes to GetJob."""

    def __init__(self, channel: grpc.Channel, token: str | None, call_timeout: float) -> None:
        self.channel = channel
        self.retry_window = 0.0
        self.on_outage: Callable[[], None] = lambda: None
        self._metadata = [("authorization", f"Bearer {token}")] if token else []
        self._methods = _methods(channel)
        self._call_timeout = call_timeout
        self._deadline = math.inf

    def within(self, seconds: float | None) -> "Connection":
        """A copy whose calls, with their retries, all end that long from now."""
        bounded = copy.copy(self)
        if seconds is not None:
            bounded._deadline = time.monotonic() + seconds
        return bounded

    def unhurried(self) -> "Connection":
        """A copy for calls whose time grows with the data. Keepalive pings notice a server that is gone."""
        patient = copy.copy(self)
        patient._call_timeout = math.inf
        return patient

    def options(self) -> dict[str, Any]:
        """The keywords for one try of a call."""
        seconds = min(self._call_timeout, self._deadline - time.monotonic())
        return {"metadata": self._metadata, "timeout": None if seconds == math.inf else max(seconds, 0)}

    def retry(self, attempt: Callable[[], Outcome], headway: Callable[[], object] = lambda: None) -> Outcome:
        """Repeats `attempt` while the server is unavailable. A change in `headway` starts a new window."""
        give_up, reached = math.inf, headway()
        while True:
            try:
                return attempt()
            except grpc.RpcError as failure:
                error = Error(failure.code(), failure.details() or "The call failed.")
            if error.code != grpc.StatusCode.UNAVAILABLE:
                raise error
            if give_up == math.inf or headway() != reached:
                give_up, reached = time.monotonic() + self.retry_window, headway()
            if time.monotonic() >= give_up:
                raise Error(error.code, f"No server answers: {error.message}")
            self.on_outage()
            self._pause()

    def _pause(self) -> None:
        """A channel reconnects promptly only while some call waits on it."""
        time.sleep(0.02)
        with contextlib.suppress(grpc.RpcError):
            self.channel.unary_unary("/grpc.health.v1.Health/Check")(b"", timeout=0.2, wait_for_ready=True)

    def method(self, request: Message) -> Any:
        return self._methods[request.DESCRIPTOR.name.removesuffix("Request")]

    def call(self, request: Message, response_type: type[Response]) -> Response:
        """Makes a call that takes effect once, however often it has to be repeated."""
        if getattr(request, "request_id", None) == "":
            request = copy.copy(request)
            setattr(request, "request_id", new_request_id())
        response = self.retry(lambda: self.method(request)(request, **self.options()))
        if not isinstance(response, response_type):
            raise TypeError(f"The response is a {type(response).__name__}, not a {response_type.__name__}.")
        return response

    def delete(self, request: Message) -> None:
        """A deletion has no request id: if a repeat finds nothing, the first try did the work."""
        tries = 0

        def attempt() -> None:
            nonlocal tries
            tries += 1
            self.method(request)(request, **self.options())

        try:
            self.retry(attempt)
        except Error as error:
            if error.code != grpc.StatusCode.NOT_FOUND or tries == 1:
                raise

    def pages(self, request: Message, page_type: type[Response]) -> Iterator[Response]:
        while True:
            page = self.call(request, page_type)
            yield page
            if not (token := getattr(page, "next_page_token")):
                return
            setattr(request, "page_token", token)

    def read(self, request: Message, visit: Callable[[Any], None]) -> None:
        """One try of a call that the server answers with a stream."""
        stream = self.method(request)(request, **self.unhurried().options())
        try:
            for message in stream:
                visit(message)
        finally:
            stream.cancel()

    def send(self, path: str, requests: Iterable[bytes]) -> list[bytes]:
        """One try of a call that takes a stream. The stubs cannot send messages that are serialized already."""
        failures: list[Exception] = []

        def guarded() -> Iterator[bytes]:
            # gRPC would hide the exception. A stream without its end marker stores nothing.
            try:
                yield from requests
            except Exception as failure:
                failures.append(failure)

        stream = self.channel.stream_stream(path)(guarded(), **self.unhurried().options())
        try:
            return list(stream)
        finally:
            stream.cancel()
            if failures:
                raise failures[0] from failures[0].__cause__


def new_request_id() -> str:
    return uuid.uuid4().hex
