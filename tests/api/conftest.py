import subprocess
import sys
from typing import NamedTuple

import pytest

from lastuse.cli import main
from tests.support import CASES

SELECT = CASES / "stream" / "select_then_fill.mlir"
COMMAND = [sys.executable, "-m", "lastuse"]

UPDATE = """\
func.func @update(%t: tensor<4xf32>, %x: f32) -> tensor<4xf32> {
  %c0 = arith.constant 0 : index
  %r = tensor.insert %x into %t[%c0] : tensor<4xf32>
  return %r : tensor<4xf32>
}
"""


class Done(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Run a command in this process."""

    def call(*arguments):
        try:
            status = main(list(map(str, arguments)))
        except SystemExit as exit:
            status = exit.code
        return Done(status, *capsys.readouterr())

    return call


@pytest.fixture
def file(tmp_path):
    """Write a file in a folder with a space in its name."""

    def write(content, name="a.mlir"):
        path = tmp_path / "my files" / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


def process(*arguments, **options):
    """Run a command in a process of its own."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": 100} | options
    return subprocess.run([*COMMAND, *map(str, arguments)], **options)
