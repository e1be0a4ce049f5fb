"""Lifts weights out of a file before anything parses it, and puts them back in the output."""

import re
from collections.abc import Iterator, Mapping

from lastuse.ir.module import Weight
from lastuse.ir.syntax import STRING, unquote

#: Shorter inline constants stay: passes compare and fold them, and verifiers inspect them.
SMALLEST_INLINE_WEIGHT = 1 << 14

_PREFIX = "lastuse_weight_"
_RESOURCE_KEY = re.compile(rf"({STRING}|[\w$.]+)\s*:\s*\Z".encode())
_PLACEHOLDER = re.compile(rf'dense_resource<({_PREFIX}\d+)>|"{_PREFIX}:((?:[0-9a-f]{{2}})*)"')
_METADATA = re.compile(r"^\{-#.*?#-\}", re.MULTILINE | re.DOTALL)


def lift_weights(data: bytes) -> tuple[bytes, dict[str, Weight]]:
    """Return `data` with a short name in place of each weight, and the weights by name."""
    view, pieces, weights = memoryview(data), [], {}
    metadata, kept_from = data.find(b"\n{-#"), 0
    start = data.find(b'"0x')
    while start >= 0 and (end := data.find(b'"', start + 1)) >= 0:
        digits, before = view[start + 3 : end], data[max(start - 1024, 0) : start]
        if 0 <= metadata < start and (key := _RESOURCE_KEY.search(before.rpartition(b"\n")[2])):
            name = unquote(key[1].decode(errors="replace"))
            weights[name] = Weight(digits, inline=False)
            pieces += [data[kept_from:start], f'"{_PREFIX}:{name.encode().hex()}"'.encode()]
            kept_from = end + 1
        elif len(digits) >= SMALLEST_INLINE_WEIGHT and before.endswith(b"dense<"):
            name = f"{_PREFIX}{len(weights)}"
            weights[name] = Weight(digits, inline=True)
            pieces += [data[kept_from : start - 1], f"_resource<{name}".encode()]
            kept_from = end + 1
        start = data.find(b'"0x', end + 1)
    return b"".join([*pieces, data[kept_from:]]), weights


def split_metadata(text: str) -> tuple[str, str]:
    """Return `text` with blank lines in place of its `{-# ... #-}` sections, and those sections."""
    if "{-#" not in text:
        return text, ""
    sections = "\n".join(_METADATA.findall(text))
    return _METADATA.sub(lambda section: "\n" * section[0].count("\n"), text), sections


def restore_weights(text: str, weights: Mapping[str, Weight]) -> Iterator[bytes | memoryview]:
    """Yield `text` in pieces, with each weight back in its place."""
    start = 0
    for placeholder in _PLACEHOLDER.finditer(text) if weights else ():
        weight = weights.get(placeholder[1] or bytes.fromhex(placeholder[2]).decode())
        if weight is None:
            continue
        yield text[start : placeholder.start()].encode()
        opening, closing = (b'dense<"0x', b'">') if weight.inline else (b'"0x', b'"')
        yield from (opening, weight.digits, closing)
        start = placeholder.end()
    yield text[start:].encode()
