from tests.api.conftest import file  # noqa: F401
