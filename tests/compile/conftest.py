from tests.api.conftest import cli, file  # noqa: F401
