"""The programs of IREE's `tests/e2e` and StableHLO's `testdata`, from checkouts that you name."""

import hashlib
import itertools
import os
import re
from pathlib import Path
from typing import NamedTuple

from tests.compile.running import GENERIC_CPU, VMVX

#: Each names the root of a checkout.
IREE, STABLEHLO = "LASTUSE_IREE_CHECKOUT", "LASTUSE_STABLEHLO_CHECKOUT"
TESTDATA_FILES = 300

#: VMVX compiles in a fraction of LLVM's time, but lacks these types and is slow on large tensors.
_BEYOND_VMVX = re.compile(r"[x<](?:b?f16|f64|f[468]E\w+|complex|u?i[124]\b)|\d{3}x\d{3}|\d{5}x")
_EXPECTATION = re.compile(r"stablehlo\.custom_call @check\.\w+\((.*?)\).*: \((.*)\) -> \(\)")


class Program(NamedTuple):
    name: str
    text: str

    @property
    def targets(self):
        """The flags to try, the cheapest first."""
        return [GENERIC_CPU] if _BEYOND_VMVX.search(self.text) else [VMVX, GENERIC_CPU]


def e2e_files():
    root = os.environ.get(IREE)
    return sorted(Path(root, "tests", "e2e").rglob("*.mlir")) if root else []


def testdata_files():
    """A file of each kind of op in turn, so that the kinds with many files do not crowd out others."""
    root = os.environ.get(STABLEHLO)
    files = Path(root, "stablehlo", "testdata").glob("*.mlir") if root else []
    kinds = {}
    for path in sorted(files, key=lambda path: hashlib.sha256(path.name.encode()).digest()):
        kind = re.sub(r"_(bool|u?int|b?float|complex)[\d_].*", "", path.stem)
        kinds.setdefault(kind, []).append(path)
    rounds = itertools.chain.from_iterable(itertools.zip_longest(*kinds.values()))
    return sorted(itertools.islice(filter(None, rounds), TESTDATA_FILES))


def read(path):
    name, text = f"{path.parent.name}/{path.stem}", path.read_text()
    return Program(name, _for_iree(text) if path.parent.name == "testdata" else text)


def _for_iree(text):
    """Return what StableHLO's checks compare, in pairs, and hide the inputs from constant folding.

    IREE has no lowering for those checks, and its own take no unsigned or complex tensors.
    """

    def hidden(found):
        count = found[2].count("%")
        results = ", ".join(f"%hidden#{place}" for place in range(count))
        barrier = f"%hidden:{count} = stablehlo.optimization_barrier {found[2]} : {found[3]}"
        return f"{found[1]}{barrier}\n    return {results} : {found[3]}"

    text = re.sub(r"(?s)(private @inputs\(.*?)return ([^\n]*?) : ([^\n]*)", hidden, text, count=1)
    values, types = (", ".join(part) for part in zip(*_EXPECTATION.findall(text), strict=True))
    return re.sub(
        r"(?s)@main\(\)[^\n]*(.*?\n    )return[^\n]*",
        lambda found: f"@main() -> ({types}) {{{found[1]}return {values} : {types}",
        _EXPECTATION.sub("", text),
        count=1,
    )
