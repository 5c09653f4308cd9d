"""Finds what a page refers to that does not exist: files, anchors, commands and flags."""

import functools
import re
import subprocess
from urllib.parse import urlsplit

from pages import CHECKOUT, Page, read_page

_PROGRAMS = ("akin", "akin-server", "akin-worker")
_FLAG = re.compile(r"(?<![\w-])(--[a-z][a-z-]*|-[a-z])\b")
# Inline code that starts with one of these is about buildah, CMake, Helm, mpirun, curl or a script.
_OTHERS_FLAGS = ("--build-context", "--component ", "--set ", "--mca ", "-H ", "--conda", "--only ")


def broken_links(page: Page) -> list[str]:
    broken = []
    for link in page.links:
        url = urlsplit(link)
        target = page.path.parent / url.path if url.path else page.path
        if url.scheme:
            continue
        if not target.exists() or (url.fragment and url.fragment not in read_page(target).anchors):
            broken.append(link)
    return broken


def missing_paths(page: Page) -> list[str]:
    """Of the repository's files that inline code names, or that a block which is not run or its excuse does."""
    texts = page.code + [block.text + block.argument for block in page.blocks if block.mark == "not run"]
    pattern = r"(?<![\w/-])(?:\.ci|client|deploy|docs|proto|scripts|server|storage|tests)/[\w./-]*\w"
    return [path for text in texts for path in re.findall(pattern, text) if not (CHECKOUT / path).exists()]


def unknown_flags(page: Page) -> list[str]:
    """Inline code with a command or a flag that --help does not list. A flag alone may be any command's."""
    commands = _commands()
    words_of_akin = {word for command in commands for word in command[1:]}
    unknown = []
    for code in page.code:
        words = tuple(code.removeprefix("build/bin/").split())
        if words[0] in _PROGRAMS:
            command = max((known for known in commands if words[:len(known)] == known), key=len)
            rest = words[len(command):]
            has_subcommands = any(other[:-1] == command for other in commands)
            if has_subcommands and rest and re.fullmatch(r"[a-z]+", rest[0]):
                unknown.append(code)
            flags = commands[command]
        elif words[0] in words_of_akin or (code.startswith("-") and not code.startswith(_OTHERS_FLAGS)):
            flags = set().union(*commands.values())
        else:
            continue
        if not set(_FLAG.findall(code)) <= flags:
            unknown.append(code)
    return unknown


@functools.cache
def _commands() -> dict[tuple[str, ...], set[str]]:
    """The flags of each command, such as ("akin", "jobs", "list")."""
    commands = {}
    waiting: list[tuple[str, ...]] = [("akin-server", "gateway"), *((program,) for program in _PROGRAMS)]
    while waiting:
        command = waiting.pop()
        text = subprocess.check_output([CHECKOUT / "build/bin" / command[0], *command[1:], "--help"], text=True)
        commands[command] = set(_FLAG.findall(" ".join(re.findall(r"^  (-\S+)", text, re.MULTILINE))))
        waiting += [(*command, name) for name in re.findall(r"^  (\w+) ", text.partition("Subcommands:")[2], re.M)]
    return commands
