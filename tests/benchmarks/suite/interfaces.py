"""The same tasks through each interface. A task returns its seconds, and is absent where the interface lacks it."""

import functools
import http.client
import json
import os
import subprocess
import time
import urllib.parse
from collections.abc import Callable
from pathlib import Path
from typing import Any

import akin
from akin.v1 import campaign_pb2, dataset_pb2, job_pb2, layout_pb2, result_pb2
from google.protobuf.json_format import MessageToDict, MessageToJson
from google.protobuf.message import Message

from ..served import BINARIES, Service


def timed(task: Callable[..., object]) -> Callable[..., float]:
    @functools.wraps(task)
    def run(*arguments: object) -> float:
        start = time.perf_counter()
        task(*arguments)
        return time.perf_counter() - start

    return run


class Cpp:
    """Times itself, from after it has connected."""

    def __init__(self, service: Service) -> None:
        self.address = service.address

    def _do(self, task: str, request: Message, argument: object = "") -> float:
        program = BINARIES.parent / "tests/bin/client_benchmark"
        output = subprocess.check_output([program, self.address, task, MessageToJson(request), str(argument)])
        return float(output.split()[0])

    def upload(self, file: Path) -> float:
        return self._do("upload", dataset_pb2.UploadHeader(), file)

    def append(self, dataset: dataset_pb2.Dataset, file: Path) -> float:
        return self._do("upload", dataset_pb2.UploadHeader(append_to=dataset.name), file)

    def cluster(self, job: job_pb2.Job) -> float:
        return self._do("cluster", job)

    def export(self, request: result_pb2.ExportResultRequest) -> float:
        return self._do("export", request)

    def predict(self, result: str, file: Path) -> float:
        return self._do("predict", result_pb2.PredictRequest(result=result), file)

    def layout(self, request: layout_pb2.StreamLayoutRequest) -> float:
        return self._do("layout", request)

    def hubness(self, dataset: str) -> float:
        return self._do("hubness", result_pb2.MeasureHubnessRequest(name=dataset))

    def ask(self, campaign: campaign_pb2.Campaign) -> float:
        return self._do("ask", campaign)


class CommandLine:
    """Whole runs of `akin --server`, with their output thrown away."""

    def __init__(self, service: Service) -> None:
        self.program = BINARIES / "akin"
        self.server = f"--server={service.address}"

    def _run(self, *words: object) -> None:
        command = [str(word) for word in (self.program, *words, self.server)]
        done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, check=False)
        if done.returncode != 0:
            raise RuntimeError(done.stderr)

    @timed
    def upload(self, file: Path) -> None:
        self._run("datasets", "upload", file)

    @timed
    def append(self, dataset: dataset_pb2.Dataset, file: Path) -> None:
        self._run("datasets", "append", dataset.name, file)

    @timed
    def cluster(self, job: job_pb2.Job) -> None:
        flags = [f"--option={name}={value}" for name, value in job.options.items()]
        for field, value in job.features.ListFields():
            text = field.enum_type.values_by_number[value].name.split("_")[-1].lower() if field.enum_type else value
            flags.append(f"--{field.name.replace('_', '-').replace('imputation', 'impute')}={text}")
        flags += [f"-k{job.clusters}"] if job.clusters else []
        self._run("cluster", job.dataset, f"--method={job.method}", "--keep", "--out=-", *flags)

    @timed
    def export(self, request: result_pb2.ExportResultRequest) -> None:
        wanted = {
            "--out-format=jsonl": request.format == result_pb2.EXPORT_FORMAT_JSONL,
            "--with-columns": request.original_columns,
            "--with-codes": request.codes,
        }
        self._run("results", "export", request.name, "--out=-", *(flag for flag, on in wanted.items() if on))

    @timed
    def predict(self, result: str, file: Path) -> None:
        self._run("predict", result, file, "--out=-")

    @timed
    def hubness(self, dataset: str) -> None:
        self._run("hubness", dataset)

    @timed
    def ask(self, campaign: campaign_pb2.Campaign) -> None:
        flags = [f"-k{campaign.clusters}", f"--strategy={campaign.strategy}", f"--budget={campaign.budget}"]
        command = [self.program, "ask", campaign.dataset, "--jsonl", *flags, self.server]
        pipes: dict[str, Any] = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        with subprocess.Popen(command, text=True, **pipes) as asking:
            for question in map(json.loads, asking.stdout):
                same = (question["left"] - question["right"]) % campaign.clusters == 0
                print("same" if same else "different", file=asking.stdin, flush=True)
        if asking.returncode != 0:
            raise RuntimeError(f"akin ask exited with {asking.returncode}.")


class Http:
    """Long responses are read to their end, and not parsed."""

    def __init__(self, service: Service) -> None:
        self.host = urllib.parse.urlsplit(service.url).netloc
        self.connection = http.client.HTTPConnection(self.host, blocksize=1 << 20)

    def _call(self, path: str, body: Any = None, size: int | None = None, **query: object) -> bytes:
        headers = {"Content-Length": str(size)} if size else {}
        address = f"/v1/{path}?{urllib.parse.urlencode(query)}"
        self.connection.request("POST" if body else "GET", address, body, headers)
        response = self.connection.getresponse()
        if response.status != 200:
            raise RuntimeError(response.read())
        return response.read()

    def _begin(self, path: str, body: Any = None, size: int | None = None, **query: object) -> bytes:
        self.connection.close()  # The server closes one that has been idle.
        return self._call(path, body, size, **query)

    def _send(self, path: str, file: Path) -> None:
        with file.open("rb") as body:
            self._begin(path, body, os.path.getsize(file), fileName=file.name)

    @timed
    def upload(self, file: Path) -> None:
        self._send("datasets", file)

    @timed
    def append(self, dataset: dataset_pb2.Dataset, file: Path) -> None:
        self._send(f"{dataset.name}:append", file)

    @timed
    def cluster(self, job: job_pb2.Job) -> None:
        name = json.loads(self._begin("jobs", MessageToJson(job)))["name"]
        result = json.loads(self._call(f"{name}:watch").splitlines()[-1])["result"]["result"]
        self._call(result)
        self._call(f"{result}/assignments:stream")

    @timed
    def export(self, request: result_pb2.ExportResultRequest) -> None:
        query = {name: json.dumps(value).strip('"') for name, value in MessageToDict(request).items()}
        self._begin(f"{query.pop('name')}:export", **query)

    @timed
    def predict(self, result: str, file: Path) -> None:
        self._send(f"{result}:predictFile", file)

    @timed
    def layout(self, request: layout_pb2.StreamLayoutRequest) -> None:
        self._begin(f"{request.source}/layout", seed=request.seed)

    @timed
    def hubness(self, dataset: str) -> None:
        self._begin(f"{dataset}/hubness")

    @timed
    def ask(self, campaign: campaign_pb2.Campaign) -> None:
        name = json.loads(self._begin("campaigns", MessageToJson(campaign)))["name"]
        batch = json.loads(self._call(f"{name}/questions:next", json.dumps({"annotator": "benchmark"})))
        while batch["questions"]:
            left, right = (int(batch["questions"][0][side]["index"]) for side in ("left", "right"))
            verdict = "VERDICT_DIFFERENT" if (left - right) % campaign.clusters else "VERDICT_SAME"
            answers = [{"left": left, "right": right, "verdict": verdict}]
            request = {"annotator": "benchmark", "nextCount": 1, "answers": answers}
            batch = json.loads(self._call(f"{name}/answers", json.dumps(request)))["next"]


class Python:
    def __init__(self, service: Service) -> None:
        self.client = akin.connect(service.address)

    @timed
    def upload(self, file: Path) -> None:
        self.client.upload(file)

    @timed
    def upload_object(self, data: object) -> None:
        self.client.upload(data)

    @timed
    def append(self, dataset: dataset_pb2.Dataset, file: Path) -> None:
        self.client.upload(file, append_to=dataset)

    @timed
    def cluster(self, job: job_pb2.Job) -> None:
        self.run(job)

    def run(self, job: job_pb2.Job) -> akin.Result:
        dataset = dataset_pb2.Dataset(name=job.dataset)
        options = dict(method=job.method, options=dict(job.options), features=job.features)
        return self.client.cluster(dataset, job.clusters, keep=True, **options)

    @timed
    def predict(self, result: str, file: Path) -> None:
        self.client.result(result).predict(file)

    @timed
    def hubness(self, dataset: str) -> None:
        self.client.call(result_pb2.MeasureHubnessRequest(name=dataset), result_pb2.HubnessReport)

    @timed
    def ask(self, campaign: campaign_pb2.Campaign) -> None:
        dataset, k = dataset_pb2.Dataset(name=campaign.dataset), campaign.clusters
        started = self.client.start_campaign(dataset, k, budget=campaign.budget, strategy=campaign.strategy)
        started.ask(lambda left, right: (left.index - right.index) % k == 0)


INTERFACES = {"C++": Cpp, "CLI": CommandLine, "HTTP": Http, "Python": Python}
