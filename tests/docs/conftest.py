"""scripts/check-docs runs these tests."""

import pytest
import samples


@pytest.fixture(scope="session")
def sample_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    samples.write_files(folder)
    return folder
