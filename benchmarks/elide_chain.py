"""Times `elide-copies` beside IREE's own elision, on a chain of needless clones.

Each link reads the state, clones it and fills the clone. We chose that shape because IREE is slow
on it, so a real model comes first. Both sides are whole processes, and our checker is on.
Usage: python -m benchmarks.elide_chain [OPS]
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.processes import ENGINES, TOOLS, cost_of, verdict

OPS = 100_000
#: How many times as fast as the peer each engine is to be.
GOALS = {"souffle": 20, "clingo": 12}
PEER = "--iree-stream-elide-async-copies"
MODEL = Path(__file__).parent.parent / "examples" / "models" / "kv_decoder" / "stream.mlir"

_SIZED = "!stream.resource<*>{%size}"
_LINK = f"""\
  %read<n> = stream.async.dispatch @kernels::@read(%state<p>[%c0 to %size for %size]) : ({_SIZED}) -> {_SIZED}
  %clone<n> = stream.async.clone %state<p> : {_SIZED} -> {_SIZED}
  %state<n> = stream.async.fill %one, %clone<n>[%c0 to %c4 for %c4] : i32 -> %clone<n> as {_SIZED}
"""
_HEAD = f"""\
stream.executable private @kernels {{
  stream.executable.export public @read
}}
util.func public @main(%size: index) -> !stream.resource<*> {{
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %one = arith.constant 1 : i32
  %state0 = stream.async.splat %one : i32 -> {_SIZED}
"""


def chain(ops):
    links = ops // 3
    body = (_LINK.replace("<n>", str(n + 1)).replace("<p>", str(n)) for n in range(links))
    return "".join([_HEAD, *body, f"  util.return %state{links} : !stream.resource<*>\n}}\n"])


def measure(ops=OPS):
    """A row for each engine that is installed. Each side must remove every clone."""
    with tempfile.TemporaryDirectory() as folder:
        source, small, output = (Path(folder, f"{name}.mlir") for name in ("in", "small", "out"))
        source.write_text(chain(ops))
        small.write_text(chain(3))

        def elide(*command):
            cost = cost_of(*command, "-o", output)
            assert "stream.async.clone" not in output.read_text(), command
            return cost

        command = [TOOLS / "lastuse", "opt", "-p", "elide-copies"]
        # This fills the cache of the rules.
        elide(*command, small)
        ours = {engine: elide(*command, source, "--engine", engine) for engine in ENGINES}
        peer = elide(TOOLS / "iree-opt", source, PEER)
    return [
        {
            "work": f"elide-copies, {ops:,} ops, {engine}",
            "engine": engine,
            "ours_seconds": cost.seconds,
            "ours_cpu_seconds": cost.cpu_seconds,
            "ours_peak_bytes": cost.peak_bytes,
            "peer": f"iree-opt {PEER}",
            "peer_seconds": peer.seconds,
            "peer_cpu_seconds": peer.cpu_seconds,
        }
        for engine, cost in ours.items()
    ]


def measure_model():
    """The seconds on each engine, and those of the peer, once the peer has put in its clones."""
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "in.mlir"), Path(folder, "out.mlir")
        cost_of(TOOLS / "iree-opt", MODEL, "--iree-stream-materialize-copy-on-write", "-o", source)

        def seconds(*command):
            return min(cost_of(*command, source, "-o", output).seconds for _ in range(2))

        command = [TOOLS / "lastuse", "opt", "-p", "elide-copies", "--engine"]
        ours = {engine: seconds(*command, engine) for engine in ENGINES}
        return ours, seconds(TOOLS / "iree-opt", PEER)


def main():
    on_engines, peer = measure_model()
    for engine, ours in on_engines.items():
        work = f"elide-copies, {MODEL.parent.name}, {engine}"
        print(f"{work:36} {ours:6.2f} s  iree-opt {peer:6.2f} s  {peer / ours:.2f} times as fast")
    for row in measure(*map(int, sys.argv[1:])):
        ours, peer, goal = row["ours_seconds"], row["peer_seconds"], GOALS[row["engine"]]
        print(
            f"{row['work']:36} {ours:6.2f} s (CPU {row['ours_cpu_seconds']:.2f} s, "
            f"{row['ours_peak_bytes'] / 2**20:,.0f} MiB)  iree-opt {peer:6.2f} s "
            f"(CPU {row['peer_cpu_seconds']:.2f} s)  {peer / ours:.1f} times as fast  "
            f"goal {goal}: {verdict(peer >= goal * ours)}"
        )


if __name__ == "__main__":
    main()
