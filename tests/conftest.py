import pytest

pytest.register_assert_rewrite("harness")

from harness import Igt  # noqa: E402


@pytest.fixture
def igt(tmp_path):
    return Igt(tmp_path)
