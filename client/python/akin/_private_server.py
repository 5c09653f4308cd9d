"""Starts or joins the server of a local directory, by the locks that client/private_server.cc describes."""

import contextlib
import fcntl
import os
import shutil
import socket
import struct
import subprocess
import threading
import weakref
from collections.abc import Iterator
from pathlib import Path

import grpc

from ._connection import Error


def default_data_dir() -> Path:
    data_home = Path(os.environ.get("XDG_DATA_HOME", ""))
    return (data_home if data_home.is_absolute() else Path.home() / ".local/share") / "akin"


class PrivateServer:
    """A share in a server that exits when the last of the commands and programs that use it has left."""

    def __init__(self, data_dir: Path) -> None:
        self._data_dir = data_dir.absolute()
        self._data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        directory = os.open(self._data_dir, os.O_PATH | os.O_DIRECTORY)
        self._close_directory = weakref.finalize(self, os.close, directory)
        self._share = self._open("clients.lock")
        self._close_share = weakref.finalize(self, os.close, self._share)
        # The client still needs them at exit.
        self._close_directory.atexit = self._close_share.atexit = False  # type: ignore[misc]
        # A socket's path holds only 108 bytes, and the directory's own may be longer.
        self.socket_path = f"/proc/self/fd/{directory}/akin.sock"
        self.ensure_running()

    def ensure_running(self) -> None:
        with self._locked("start.lock", fcntl.LOCK_EX):
            fcntl.flock(self._share, fcntl.LOCK_SH)
            if self._listener() is None:
                self._start()

    def leave(self) -> None:
        """If no other client is left, waits until the server has let go of the directory."""
        with contextlib.suppress(FileNotFoundError), self._locked("start.lock", fcntl.LOCK_EX):
            is_private = (self._data_dir / "start.lock").read_text().strip() == str(self._listener())
            try:
                fcntl.flock(self._share, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                is_last = False
            else:
                is_last = True
            fcntl.flock(self._share, fcntl.LOCK_UN)  # Closing is not enough if a forked child has a copy.
            if is_private and is_last:
                with self._locked("server.lock", fcntl.LOCK_SH):
                    pass
        self._close_share()
        self._close_directory()

    def _open(self, name: str, flags: int = 0) -> int:
        return os.open(self._data_dir / name, os.O_RDWR | os.O_CREAT | flags, 0o600)

    @contextlib.contextmanager
    def _locked(self, name: str, operation: int) -> Iterator[None]:
        with os.fdopen(self._open(name), "rb") as file:
            fcntl.flock(file, operation)
            yield

    def _listener(self) -> int | None:
        """The id of the process that serves the socket."""
        with socket.socket(socket.AF_UNIX) as probe:
            try:
                probe.connect(self.socket_path)
            except (FileNotFoundError, ConnectionRefusedError):
                return None
            return int(struct.unpack("3i", probe.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))[0])

    def _start(self) -> None:
        program = shutil.which("akin-server")
        if program is None:
            raise Error(grpc.StatusCode.UNAVAILABLE, "akin-server is not on the PATH. Install it, or give an address.")
        log_path = self._data_dir / "server.log"
        reading, writing = os.pipe()
        with os.fdopen(reading, errors="replace") as ready:
            with os.fdopen(writing, "wb"), os.fdopen(self._open(log_path.name, os.O_APPEND), "ab") as log:
                # In a session of its own, Ctrl-C spares it.
                server = subprocess.Popen(
                    [program, "--data-dir", str(self._data_dir), "--private", "--ready-fd", str(writing)],
                    stdin=subprocess.DEVNULL, stdout=log, stderr=log, pass_fds=[writing], start_new_session=True)
            threading.Thread(target=server.wait, daemon=True).start()
            (self._data_dir / "start.lock").write_text(f"{server.pid}\n")
            word, _, detail = ready.readline().strip().partition(" ")
        if word == "error":
            raise Error(grpc.StatusCode.FAILED_PRECONDITION, detail)
        if word != "ready":
            raise Error(grpc.StatusCode.INTERNAL, f"akin-server stopped as it started. See {log_path}.")
