"""Builds all the manual's C++ blocks as one program, whose argument says which to run."""

import subprocess

from pages import CHECKOUT, Block

PROGRAM = CHECKOUT / "build/tests/bin/manual_examples"
_SOURCE = CHECKOUT / "build/generated/manual_examples.cc"

_MAIN = """
#include <iostream>

int main(int, char** argv) {
  const absl::Status status = RunBlock(argv[1]);
  if (!status.ok()) std::cerr << status << '\\n';
  return status.ok() ? 0 : 1;
}
"""


def build(blocks: list[Block]) -> None:
    """A block is the body of a function that returns a status. Its includes serve all blocks."""
    includes, bodies = [], []
    for block in blocks:
        lines = block.text.splitlines(keepends=True)
        includes += [line for line in lines if line.startswith("#include")]
        body = "".join("\n" if line.startswith("#include") else line for line in lines)
        page, fence = block.place.split(":")
        bodies.append(f'if (place == "{block.place}") {{\n#line {int(fence) + 1} "{page}"\n{body}')
        bodies.append("return absl::OkStatus();\n}\n")
    source = "".join([*includes, "absl::Status RunBlock(std::string_view place) {\n", *bodies,
                      "return absl::NotFoundError(\"No such block.\");\n}\n", _MAIN])
    if not _SOURCE.exists() or _SOURCE.read_text() != source:
        _SOURCE.parent.mkdir(exist_ok=True)
        _SOURCE.write_text(source)
    subprocess.run([CHECKOUT / "scripts/build", PROGRAM.name], check=True)
