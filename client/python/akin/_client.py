"""Connecting, uploading, and running jobs."""

import atexit
import collections
import contextlib
import getpass
import os
import re
import warnings
import weakref
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import grpc
import numpy as np
from google.protobuf.message import Message
from numpy.typing import NDArray

from . import _inputs
from ._campaign import Campaign
from ._connection import Connection, Error, Response, is_local, open_channel
from ._inputs import Data
from ._result import Result, fetched
from ._upload import Columns, column_options, enum_value, upload
from .v1 import campaign_pb2, dataset_pb2, features_pb2, job_pb2, result_pb2, token_pb2

File = str | os.PathLike[str]


def cluster(data: Data, k: int | None = None, **options: Any) -> NDArray[np.int32]:
    """Each row's cluster, from the server that `connect()` finds. It takes the options of `Client.cluster`."""
    with connect() as client:
        return client.cluster(data, k, **options).labels


def connect(
    address: str | None = None,
    *,
    data_dir: File | None = None,
    token: str | None = None,
    tls: bool | None = None,
    tls_ca: File | None = None,
    tls_cert: File | None = None,
    tls_key: File | None = None,
    call_timeout: float = 120,
    retry_window: float = 30,
) -> "Client":
    """Connects to the server at HOST:PORT, or fails at once.

    Args:
        address: Without one, the private server of `data_dir` is started or joined, as the `akin` command does.
        token: By default $AKIN_TOKEN, which a private server is not sent.
        tls: By default on, unless the address is this machine's and no TLS file is given.
        tls_ca: The authorities to trust in place of the system's.
        tls_cert: With `tls_key`, this client's certificate, for mutual TLS.
        call_timeout: The seconds that one try of a short call may take.
        retry_window: For how many seconds a call keeps trying after the server has gone away.
    """
    if address is not None and data_dir is not None:
        raise ValueError("Give an address or a data_dir, not both.")
    if address == "":
        raise ValueError("The address is empty. Give HOST:PORT, or None for a private server.")
    if address and address.startswith(("http://", "https://")):
        raise ValueError(f"{address} is a web address. Give the HOST:PORT of gRPC, whose port is 7450 by default.")
    if (tls_cert is None) != (tls_key is None):
        raise ValueError("Give both tls_cert and tls_key.")
    pems = [Path(file).expanduser().read_bytes() if file else None for file in (tls_ca, tls_key, tls_cert)]
    if (any(pems) or tls) and (tls is False or address is None):
        raise ValueError("The TLS options need an address, and tls not set to False.")
    if token is None and address is not None:
        token = os.environ.get("AKIN_TOKEN")
    token = (token or "").strip()
    if not re.fullmatch(r"[!-~]*", token):
        raise ValueError("The token has characters that no token has. Copy it again.")

    with contextlib.ExitStack() as resources:
        server = None
        if address is None:
            from ._private_server import PrivateServer, default_data_dir  # It works only on Linux.

            server = PrivateServer(default_data_dir() if data_dir is None else Path(data_dir).expanduser())
            resources.callback(server.leave)
            address = f"unix:{server.socket_path}"
        secure = (any(pems) or not is_local(address)) if tls is None else tls
        channel = open_channel(address, grpc.ssl_channel_credentials(*pems) if secure else None)
        resources.callback(channel.close)
        connection = Connection(channel, token, call_timeout)
        try:
            caller = connection.call(token_pb2.GetCallerRequest(), token_pb2.Token)
        except Error as error:
            if error.code != grpc.StatusCode.UNAVAILABLE:
                raise
            advice = f"Check that akin-server runs at {address} {'with' if secure else 'without'} TLS."
            raise Error(error.code, f"{advice} {error.message}") from None
        connection.retry_window = retry_window
        if server:
            connection.on_outage = server.ensure_running
        return Client(connection, caller.annotator or _login_name(), resources.pop_all())


class Client:
    """What `connect` returns. Threads may share one. It lasts until `close`, the end of its `with` block, or exit."""

    def __init__(self, connection: Connection, annotator: str, resources: contextlib.ExitStack) -> None:
        self._connection = connection
        self._annotator = annotator
        self._resources = resources
        self._process = os.getpid()
        # What jobs have stored for results that are not kept. Finalizers only move it to the queue, since one may run
        # in the middle of another call.
        self._temporaries: weakref.WeakKeyDictionary[Result, Callable[[], object]] = weakref.WeakKeyDictionary()
        self._unwanted: collections.deque[list[str]] = collections.deque()
        atexit.register(self.close)

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Deletes the results that are not kept, and disconnects."""
        if os.getpid() != self._process:  # They belong to the parent of this forked process.
            return
        atexit.unregister(self.close)
        with self._resources:
            for give_up in list(self._temporaries.values()):
                give_up()
            self._delete_unwanted()

    def upload(
        self,
        data: Data,
        *,
        id: Columns = None,
        label: Columns = None,
        weight: Columns = None,
        feature: Columns = None,
        ignore: Columns = None,
        show: Columns = None,
        hide: Columns = None,
        types: Mapping[Any, str] | None = None,
        file_options: dataset_pb2.FileOptions | None = None,
        display_name: str = "",
        append_to: dataset_pb2.Dataset | None = None,
        timeout: float | None = None,
    ) -> dataset_pb2.Dataset:
        """Stores data, to cluster it more than once or to choose how it is read.

        The keywords from `id` to `hide` name columns, as the command line's flags do. `types` maps columns to "number",
        "category", "text", "date", "embedding", "image-link" or "id".
        """
        source = _inputs.read(data)
        choices = dict(id=id, label=label, weight=weight, feature=feature, ignore=ignore, show=show, hide=hide)
        header = dataset_pb2.UploadHeader(display_name=display_name, append_to=append_to.name if append_to else "")
        # Appended rows take the types and roles that the dataset has.
        described = _inputs.Input(source.name) if append_to else source
        header.columns.extend(column_options(described, choices, types or {}))
        return upload(self._connection.within(timeout), source, header, file_options)

    def cluster(
        self,
        data: Data,
        k: int | None = None,
        *,
        method: str = "auto",
        options: Mapping[str, object] | None = None,
        scale: str = "auto",
        features: features_pb2.FeatureOptions | None = None,
        seed: int = 0,
        threads: int = 0,
        id: Columns = None,
        label: Columns = None,
        ignore: Columns = None,
        keep: bool = False,
        timeout: float | None = None,
        on_progress: Callable[[str, float], object] | None = None,
    ) -> Result:
        """Clusters data or a stored dataset, into `k` clusters or as many as suit it.

        An exception, such as Ctrl-C or the `timeout` in seconds, cancels the job. Unless `keep` is set, what this
        stores is deleted once the result is no longer referred to or the client is closed; its labels stay readable.
        `on_progress` gets a stage's name and how much of it is done, from 0 to 1.
        """
        self._delete_unwanted()
        connection = self._connection.within(timeout)
        job = job_pb2.Job(
            method=method, clusters=k, seed=seed, threads=threads, features=_features(features, scale),
            options={name: _option_text(value) for name, value in (options or {}).items()})
        with self._stored(data, id=id, label=label, ignore=ignore, timeout=timeout) as (dataset, made):
            job.dataset, job.dataset_revision = dataset.name, dataset.revision
            # Without the deadline, which could hide the name of a job that has been made.
            job = self._connection.call(job_pb2.CreateJobRequest(job=job), job_pb2.Job)
            made.insert(0, job.name)
            request = result_pb2.GetResultRequest(name=_wait(connection, job, on_progress))
            result = fetched(self._connection, connection.call(request, result_pb2.Result), connection)
        if not keep:
            self._temporaries[result] = weakref.finalize(result, self._unwanted.append, made)
        return result

    def start_campaign(
        self,
        data: Data,
        k: int | None = None,
        *,
        instructions: str = "",
        budget: int | None = None,
        strategy: str = "",
        scale: str = "auto",
        features: features_pb2.FeatureOptions | None = None,
        seed: int = 0,
        id: Columns = None,
        label: Columns = None,
        ignore: Columns = None,
    ) -> Campaign:
        """Starts a campaign on data or a stored dataset. It ends after `budget` answers, if that is given."""
        campaign = campaign_pb2.Campaign(
            clusters=k, instructions=instructions, budget=budget, strategy=strategy, seed=seed,
            features=_features(features, scale))
        with self._stored(data, id=id, label=label, ignore=ignore) as (dataset, _):
            campaign.dataset = dataset.name
            request = campaign_pb2.CreateCampaignRequest(campaign=campaign)
            return self.campaign(self._connection.unhurried().call(request, campaign_pb2.Campaign).name)

    def dataset(self, name: str) -> dataset_pb2.Dataset:
        """The latest revision of "datasets/ID"."""
        return self.call(dataset_pb2.GetDatasetRequest(name=name), dataset_pb2.Dataset)

    def result(self, name: str) -> Result:
        """The stored "results/ID". Its labels are fetched when they are first used."""
        return Result(self._connection, self.call(result_pb2.GetResultRequest(name=name), result_pb2.Result))

    def campaign(self, name: str) -> Campaign:
        """The stored "campaigns/ID"."""
        return Campaign(self._connection, name, self._annotator)

    def datasets(self) -> list[dataset_pb2.Dataset]:
        pages = self._connection.pages(dataset_pb2.ListDatasetsRequest(), dataset_pb2.ListDatasetsResponse)
        return [dataset for page in pages for dataset in page.datasets]

    def campaigns(self) -> list[campaign_pb2.Campaign]:
        pages = self._connection.pages(campaign_pb2.ListCampaignsRequest(), campaign_pb2.ListCampaignsResponse)
        return [campaign for page in pages for campaign in page.campaigns]

    def delete(self, name: str, *, force: bool = False) -> None:
        """Deletes a dataset, job, result, campaign or token. With `force`, what depends on it goes too."""
        self._connection.delete(_deletion(name, force))

    def call(self, request: Message, response_type: type[Response]) -> Response:
        """Makes any call of `akin.v1` that is not a stream, with the token, a request id and retries."""
        if not isinstance(self._connection.method(request), grpc.UnaryUnaryMultiCallable):
            raise ValueError(f"{request.DESCRIPTOR.name} is for a stream. Use its stub in akin.v1.")
        return self._connection.call(request, response_type)

    @contextlib.contextmanager
    def _stored(
        self, data: Data, timeout: float | None = None, **columns: Any
    ) -> Iterator[tuple[dataset_pb2.Dataset, list[str]]]:
        """Gives the dataset, and a list of what has been stored, which is deleted if the block fails."""
        if isinstance(data, dataset_pb2.Dataset):
            if any(names is not None for names in columns.values()):
                raise ValueError("A stored dataset's columns have their roles. Give id, label and ignore to upload.")
            dataset, made = data, []
        else:
            dataset = self.upload(data, timeout=timeout, **columns)
            made = [dataset.name]
        try:
            yield dataset, made
        except BaseException:
            self._unwanted.append(made)
            self._delete_unwanted()
            raise

    def _delete_unwanted(self) -> None:
        while True:
            try:
                names = self._unwanted.popleft()
            except IndexError:
                return
            for name in names:
                try:
                    self._connection.within(10).delete(_deletion(name, force=False))
                except Error as error:
                    # A dataset that has been put to another use meanwhile stays.
                    if error.code not in (grpc.StatusCode.NOT_FOUND, grpc.StatusCode.FAILED_PRECONDITION):
                        warnings.warn(f"{name} is still stored: {error}", stacklevel=3)


def _wait(connection: Connection, job: job_pb2.Job, on_progress: Callable[[str, float], object] | None) -> str:
    """Returns the name of the job's result."""
    changes = 0

    def observe(latest: job_pb2.Job) -> None:
        nonlocal job, changes
        job, changes = latest, changes + 1
        if on_progress and job.progress.stage:
            on_progress(job.progress.stage, job.progress.fraction)

    while job.state in (job.STATE_QUEUED, job.STATE_RUNNING):
        connection.retry(lambda: connection.read(job_pb2.WatchJobRequest(name=job.name), observe), lambda: changes)
    if job.state == job.STATE_CANCELLED:
        raise Error(grpc.StatusCode.CANCELLED, f"{job.name} was cancelled.")
    if job.state == job.STATE_FAILED:
        raise Error(next(code for code in grpc.StatusCode if code.value[0] == job.error.code), job.error.message)
    return job.result


def _deletion(name: str, force: bool) -> Message:
    requests: dict[str, Message] = {
        "datasets": dataset_pb2.DeleteDatasetRequest(name=name, force=force),
        "jobs": job_pb2.DeleteJobRequest(name=name),
        "results": result_pb2.DeleteResultRequest(name=name),
        "campaigns": campaign_pb2.DeleteCampaignRequest(name=name, force=force),
        "tokens": token_pb2.DeleteTokenRequest(name=name),
    }
    if (kind := name.partition("/")[0]) not in requests:
        raise ValueError(f'{name!r} is not a name such as "datasets/1".')
    return requests[kind]


def _features(given: features_pb2.FeatureOptions | None, scale: str) -> features_pb2.FeatureOptions:
    features = features_pb2.FeatureOptions(scale=enum_value(features_pb2.Scale, "SCALE_", scale))
    features.MergeFrom(given or features_pb2.FeatureOptions())
    return features


def _option_text(value: object) -> str:
    if isinstance(value, (dataset_pb2.Dataset, Campaign)):
        return value.name
    if isinstance(value, (list, tuple, np.ndarray)):
        return ",".join(map(_option_text, value))
    return str(value).lower() if isinstance(value, (bool, np.bool_)) else str(value)


def _login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return "annotator"
