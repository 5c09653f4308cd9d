"""Each check fails on a page that is wrong."""

import pytest
from pages import ManualError, read_page
from references import broken_links, missing_paths, unknown_flags
from runner import run_page


@pytest.fixture
def page_of(tmp_path):
    def write(text):
        (tmp_path / "page.md").write_text(text)
        return read_page(tmp_path / "page.md")

    return write


@pytest.mark.parametrize("text, complaint", [
    ("```\nakin methods\n```", "page.md:1: nothing runs this block"),
    ("Text\n\n    akin methods", "page.md:3: nothing runs this block"),
    ("<!-- not run -->\n```sh\nfalse\n```", "not a mark"),
    ("<!-- not run: slow -->\n\nText", "no block follows"),
    ("```sh\ntrue\n```\n```sh\nakin cluster data.csv --clusters 3\ntrue\n```", "(?s)page.md:4: .*--clusters"),
    ("```sh\nakin cluster absent.csv | cat\n```", "absent.csv"),
    ("```sh\nakin-server --data-dir data --jobs many\n```", "--jobs"),
    ("```sh\nexit\n```\n```sh\nfalse\n```", "ends the reader's shell"),
    ("```console\n$ akin cluster data.csv -k 3\n120 rows in 4 clusters\n```", "the page shows"),
    ("<!-- printed by: akin cluster data.csv -k 3 -->\n```\n120 rows in 3 groups\n```", "the page shows"),
    ("<!-- file: p.csv -->\n```\nleft,right\n0,1\n```\n<!-- run: akin cluster data.csv --constraints p.csv -->",
     "verdict"),
    ("```python\nimport akin\nakin.cluster(points, clusters=3)\n```", "TypeError"),
])
def test_wrong_block_fails(page_of, sample_files, tmp_path, text, complaint):
    with pytest.raises(ManualError, match=complaint):
        run_page(page_of(text), sample_files, tmp_path)


def test_wrong_links_are_found(page_of):
    page = page_of("# `a` and B!\n[1](#a-and-b) [2](page.md#c) ![3](gone.png) [4](page.md) <https://example.org>")
    assert broken_links(page) == ["page.md#c", "gone.png"]


def test_wrong_paths_are_found(page_of):
    page = page_of("`scripts/build`, `scripts/gone`\n\n<!-- not run: tests/gone covers it -->\n```\nx\n```")
    assert missing_paths(page) == ["scripts/gone", "tests/gone"]


def test_wrong_flags_are_found(page_of):
    wrong = ["akin ask --keep", "akin campaigns clone", "akin-server --port 1", "--colour", "export NAME [--all]"]
    right = ["akin cluster FILE -k 3 --keep", "akin campaigns export --history", "--jobs N", "tar --list"]
    assert unknown_flags(page_of(" ".join(f"`{code}`" for code in wrong + right))) == wrong
