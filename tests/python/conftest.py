import warnings

import hwtrace
import pytest
from folder import Folder


@pytest.fixture(autouse=True)
def no_unexpected_warning():
    with warnings.catch_warnings():
        warnings.simplefilter("error", hwtrace.TraceWarning)
        yield


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Folder(tmp_path)


@pytest.fixture(scope="session")
def demos(tmp_path_factory):
    """`whole` and `lossy`, each with its link's bytes beside it."""
    it = Folder(tmp_path_factory.mktemp("demos"))
    for name, kind in [("whole", []), ("lossy", ["lossy"])]:
        it.run("capture", "--demo", *kind, "--duration", "2s", "--raw", f"{name}.bin", "-o", name)
    return it
