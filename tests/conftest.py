import pytest


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Leaves most cases of a `sampled` test to `make test-thorough`."""
    seen = {}
    for item in items:
        if sampled := item.get_closest_marker("sampled"):
            seen[item.function] = number = seen.get(item.function, -1) + 1
            if number % sampled.args[0]:
                item.add_marker("thorough")
