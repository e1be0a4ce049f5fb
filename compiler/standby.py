"""Starts the process for IREE before our own imports, since it takes as long as they do."""

from pathlib import Path

from lastuse.support.servers import Child

_SCRIPT = Path(__file__).with_name("iree_server.py")
_waiting: list[Child] = []


def start() -> None:
    _waiting.append(Child(_SCRIPT))


def take() -> Child:
    """A process that has not compiled anything yet."""
    return _waiting.pop() if _waiting else Child(_SCRIPT)
