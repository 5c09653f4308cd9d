"""Generates akin/v1 from the API's .proto files. A source distribution has it already."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from setuptools import setup

HERE = Path(__file__).resolve().parent
CHECKOUT = HERE.parent.parent
GENERATED = HERE / "akin" / "v1"


def compiler() -> list[str]:
    """Prefers the system's protoc: generated code needs libraries as new as its compiler, and pip's is the newest."""
    plugin = shutil.which("grpc_python_plugin")
    if plugin and shutil.which("protoc"):
        return ["protoc", f"--plugin=protoc-gen-grpc_python={plugin}"]
    return [sys.executable, "-m", "grpc_tools.protoc"]


def search(pattern: str, file: Path, default: str = "") -> str:
    found = re.search(pattern, file.read_text(encoding="utf-8"))
    return found[1] if found else default


def generate() -> None:
    shutil.rmtree(GENERATED, ignore_errors=True)
    protos = sorted(CHECKOUT.glob("proto/akin/v1/*.proto"))
    outputs = [f"--{kind}_out={HERE}" for kind in ("python", "pyi", "grpc_python")]
    subprocess.run([*compiler(), f"--proto_path={CHECKOUT / 'proto'}", *outputs, *protos], check=True)
    version = search(r"project\(akin VERSION (\S+)", CHECKOUT / "CMakeLists.txt")
    (GENERATED / "__init__.py").write_text(f'"""The generated messages and stubs."""\n\nVERSION = "{version}"\n')


if not (HERE / "PKG-INFO").exists():
    generate()

setup(
    version=search(r'VERSION = "(.+)"', GENERATED / "__init__.py"),
    install_requires=[
        "grpcio>=" + search(r"GRPC_GENERATED_VERSION = '(.+)'", GENERATED / "job_pb2_grpc.py", "1.51"),
        "numpy>=1.24",
        "protobuf>=" + search(r"Protobuf Python Version: (\S+)", GENERATED / "job_pb2.py", "4.21"),
    ],
)
