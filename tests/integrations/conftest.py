import pytest

from sgieval.integrations import _scoring


@pytest.fixture(autouse=True)
def fresh_process(isolated, tmp_path, monkeypatch):
    """The adapters keep one Grader for a process, and each test has settings of its own."""
    _scoring._grader.cache_clear()
    _scoring._catalog.cache_clear()
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("HF_DATASETS_CACHE", str(tmp_path / "datasets"))
