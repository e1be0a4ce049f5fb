"""A cache on disk that processes share. Losing it, or any part of it, only costs time."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

ENTRIES_PER_SECTION = 200
_CHECKSUM_SIZE = hashlib.sha256().digest_size


def directory() -> Path:
    """Return `$LASTUSE_CACHE`, or else the user's cache folder. It need not exist."""
    if chosen := os.environ.get("LASTUSE_CACHE"):
        return Path(chosen)
    import platformdirs

    return platformdirs.user_cache_path("lastuse")


def key_of(*parts: object) -> str:
    """Return a hash of `parts`, which are strings, bytes, numbers or containers of those."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def read(section: str, key: str) -> bytes | None:
    """Return what `write` stored, or None if it is missing or damaged."""
    try:
        stored = (directory() / section / key).read_bytes()
    except OSError:
        return None
    checksum, content = stored[:_CHECKSUM_SIZE], stored[_CHECKSUM_SIZE:]
    return content if hashlib.sha256(content).digest() == checksum else None


def write(section: str, key: str, content: bytes) -> None:
    """Store `content` if the cache can be written. A reader sees all of it or none."""
    folder = directory() / section
    draft = folder / f"{key}.{os.urandom(8).hex()}"
    with suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            draft.write_bytes(hashlib.sha256(content).digest() + content)
            draft.replace(folder / key)
        finally:
            draft.unlink(missing_ok=True)
        _drop_oldest(folder)


def _drop_oldest(folder: Path) -> None:
    # The folder may be one that the user chose, so touch only names that `key_of` gives.
    entries = sorted(folder.glob("[0-9a-f]" * 64), key=lambda entry: entry.stat().st_mtime)
    for entry in entries[:-ENTRIES_PER_SECTION]:
        entry.unlink(missing_ok=True)
