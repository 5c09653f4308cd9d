"""Runs a page's blocks word for word, in order, in a sandbox.

The sandbox has its own loopback and no other network, and can write only to a scratch folder. So the manual's ports,
host names and paths, such as /var/lib/akin, are free, and every process ends with the page.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cpp_examples
from pages import CHECKOUT, ManualError, Page

_HERE = Path(__file__).resolve().parent
_SECONDS_FOR_A_PAGE = 300


@dataclass(frozen=True)
class Step:
    place: str
    commands: str
    # Each line of this has to be somewhere in the output.
    shown: str = ""
    figures_vary: bool = False


def run_page(page: Page, samples: Path, scratch: Path) -> None:
    """Raises ManualError at the first step that fails, or that does not print what the page shows."""
    home, folder = scratch / "home", scratch / "steps"
    shutil.copytree(samples, home)
    for name in ("build", "deploy"):
        (home / name).symlink_to(CHECKOUT / name)
    for block in page.blocks:
        if block.mark == "file":
            (home / block.argument).write_text(block.text)
    steps = list(_steps(page))
    folder.mkdir()
    for number, step in enumerate(steps):
        (folder / f"{number:03}.sh").write_text(step.commands)

    try:
        ending = subprocess.run([*_sandbox(home, folder), "bash", _HERE / "reader.sh"], stdin=subprocess.DEVNULL,
                                capture_output=True, text=True, timeout=_SECONDS_FOR_A_PAGE)
        failure = f"exit code {ending.returncode}. {ending.stderr}" if ending.returncode else ""
    except subprocess.TimeoutExpired:
        failure = "it does not end"
    outputs = [file.read_text() for file in sorted(folder.glob("*.out"))]
    if failure and not outputs:
        raise RuntimeError(f"The sandbox did not start: {failure}")
    if failure:
        raise ManualError(f"{steps[len(outputs) - 1].place}: {failure}\n{outputs[-1]}")
    if len(outputs) < len(steps):
        raise ManualError(f"{steps[len(outputs) - 1].place}: this ends the reader's shell.")
    for step, output in zip(steps, outputs):
        for line in step.shown.splitlines():
            if not (_shape(line) in _shape(output) if step.figures_vary else line in output):
                raise ManualError(f"{step.place}: the page shows\n{line}\nbut the output is\n{output}")


def _shape(text: str) -> str:
    return re.sub(r"\d+(\.\d+)?(e-?\d+)?", "0", text)


def _steps(page: Page) -> Iterator[Step]:
    imports = ["from samples import frame, new_rows, points, texts, vectors"]
    for block in page.blocks:
        if block.mark in ("not run", "file"):
            continue
        if block.mark == "printed by":
            yield Step(block.place, block.argument, block.text, figures_vary=True)
        elif block.language == "sh":
            yield Step(block.place, block.text)
        elif block.language == "console":
            before, *exchanges = re.split(r"^\$ ", block.text, flags=re.MULTILINE)
            if before:
                raise ManualError(f"{block.place}: a console block starts with a command, after '$ '.")
            for command, _, shown in (exchange.partition("\n") for exchange in exchanges):
                yield Step(block.place, command, shown, block.mark == "figures vary")
        elif block.language == "python":
            program = "\n".join([*imports, block.text])
            yield Step(block.place, shlex.join([sys.executable, "-c", program]) + " < <(yes)")
            imports += re.findall(r"^import .*", block.text, re.MULTILINE)
        else:
            yield Step(block.place, shlex.join([str(cpp_examples.PROGRAM), block.place]))


def _sandbox(home: Path, steps: Path) -> list[str | Path]:
    hosts = steps / "hosts"
    hosts.write_text("127.0.0.1 localhost akin.example.org\n")
    helm = Path(shutil.which("helm") or "/usr/bin/helm").resolve()
    environment = {
        "HOME": "/home/reader",
        "PATH": f"{CHECKOUT}/build/bin:/usr/bin:{helm.parent}",
        "PYTHONPATH": os.environ["PYTHONPATH"] + f":{_HERE}",
        "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH": "/home/reader/ca.crt",  # Stands in for the system's authorities.
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        "OMPI_MCA_rmaps_base_oversubscribe": "1",
    }
    words: list[str | Path] = ["bwrap", "--unshare-net", "--unshare-pid", "--unshare-ipc", "--die-with-parent"]
    words += ["--proc", "/proc", "--dev", "/dev", "--dir", "/tmp", "--dir", "/var/lib", "--dir", "/backups"]
    for path in ("/usr", "/bin", "/lib", "/lib64", "/etc", "/sys", CHECKOUT, helm.parents[1]):
        words += ["--ro-bind-try", path, path]
    words += ["--ro-bind", hosts, "/etc/hosts", "--bind", steps, "/steps", "--bind", home, "/home/reader"]
    words += ["--chdir", "/home/reader", "--clearenv"]
    for name, value in environment.items():
        words += ["--setenv", name, value]
    return words
