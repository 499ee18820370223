import pytest

from sgieval import Grader
from tests.machine import require


@pytest.fixture
def minilm():
    require("minilm")


@pytest.fixture(scope="module")
def grader():
    """Shared, so that the reference is embedded once."""
    with pytest.MonkeyPatch.context() as patch:
        for name in ("SGIEVAL_SEARCH", "SGIEVAL_EMBEDDINGS"):
            patch.setenv(name, " ")
        return Grader(judges=[])
