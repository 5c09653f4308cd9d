import cpp_examples
import pytest
from pages import manual, read_page
from references import broken_links, missing_paths, unknown_flags
from runner import run_page


@pytest.fixture(params=manual(), ids=lambda path: path.stem)
def page(request):
    return read_page(request.param)


def cpp_blocks(page):
    return [block for block in page.blocks if block.language == "cpp" and not block.mark]


def test_links_resolve(page):
    assert broken_links(page) == []


def test_paths_exist(page):
    assert missing_paths(page) == []


def test_flags_are_in_the_help(page):
    assert unknown_flags(page) == []


def test_blocks_run_or_are_marked(page, sample_files, tmp_path):
    if cpp_blocks(page):
        cpp_examples.build([block for path in manual() for block in cpp_blocks(read_page(path))])
    run_page(page, sample_files, tmp_path)
