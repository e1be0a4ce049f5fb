"""Compile a model with IREE, with lastuse in place of IREE's copy-on-write and copy elision.

    python examples/compile_model.py model.onnx -o model.vmfb [iree-compile flags]

docs/copies.md describes the steps. The list of passes below is that of IREE 3.14.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

DEFAULT_TARGET = (
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=generic",
)
#: IREE's importer lacks lowerings for some ops of older ONNX opsets.
OLDEST_OPSET = 17
#: The last pass before copy-on-write. It runs once, on the whole module, so there is one dump
#: however many functions and initializers there are.
LAST_PASS_BEFORE = "iree-stream-verify-lowering-to-async-resources"
#: These flags add passes to the part of the pipeline that this script spells out.
UNSUPPORTED_FLAGS = (
    "--iree-parameter-encoder-",
    "--iree-scheduling-dump-statistics-",
    "--compile-",
)
STEPS = ("imported", "stream", "emplaced", "elided", "refined", "formed", "scheduled")


class StepFailed(Exception):
    """A step could not be done. The message says which, and why."""


def run_tool(name: str, *arguments: str | Path) -> None:
    """Run a program of this Python environment, or else one on PATH."""
    folders = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    program = shutil.which(name, path=folders)
    if program is None:
        raise StepFailed(f"{name} is not installed")
    done = subprocess.run([program, *arguments], stderr=subprocess.PIPE, errors="replace")
    # A diagnostic quotes the op at fault, and an op may hold a hundred megabytes of weights.
    messages = "".join(line[:500] + "\n" for line in done.stderr.splitlines()[:40])
    if done.returncode:
        raise StepFailed(f"{messages}{name} failed with status {done.returncode}")
    sys.stderr.write(messages)


def import_onnx(model: Path, output: Path) -> None:
    try:
        import onnx
        from google.protobuf.message import DecodeError
    except ImportError:
        raise StepFailed(f"{model}: reading ONNX needs `pip install onnx`") from None
    try:
        opsets = onnx.load(model, load_external_data=False).opset_import
    except DecodeError as error:
        raise StepFailed(f"{model}: not an ONNX model: {error}") from None
    old = any(s.domain in ("", "ai.onnx") and s.version < OLDEST_OPSET for s in opsets)
    run_tool("iree-import-onnx", model, "-o", output, *[f"--opset-version={OLDEST_OPSET}"] * old)


def lower_to_stream(model: Path, output: Path, flags: Sequence[str]) -> None:
    """Write the module as IREE has it just before copy-on-write."""
    with tempfile.TemporaryDirectory(dir=output.parent) as dumps:
        run_tool(
            "iree-compile",
            model,
            *flags,
            "--compile-to=stream",
            f"--mlir-print-ir-after={LAST_PASS_BEFORE}",
            f"--mlir-print-ir-tree-dir={dumps}",
            "-o",
            os.devnull,
        )
        found = list(Path(dumps).glob("*/*.mlir"))
        if len(found) != 1:
            raise StepFailed(f"{model}: IREE ran {LAST_PASS_BEFORE} {len(found)} times, not once")
        found[0].replace(output)


def in_functions(*passes: str) -> str:
    listed = ",".join(passes)
    return ",".join(f"{op}({listed})" for op in ("func.func", "util.initializer", "util.func"))


#: These passes of IREE's order ops by SSA values alone, and can put a write in place ahead of a
#: read of the same storage. So the first runs while resources are still values, `form-streams`
#: stands in for the second, and the third is left out.
EMPLACE = in_functions("canonicalize", "iree-stream-emplace-allocations")
SCHEDULE_EXECUTION = in_functions("iree-stream-schedule-execution")
SCHEDULE_CONCURRENCY = in_functions("iree-stream-schedule-concurrency")


def passes_before_scheduling(second_elision: bool = False) -> list[str]:
    """IREE's passes from after `EMPLACE` up to the forming of execution regions."""
    return [
        "iree-stream-refine-usage",
        in_functions("canonicalize"),
        *["iree-stream-elide-async-copies"] * second_elision,
        "iree-stream-cleanup-pipeline",
        "iree-stream-verify-async-access-ranges",
        "iree-stream-place-transfer-executions",
    ]


def passes_after_scheduling(flags: Sequence[str] = ()) -> list[str]:
    """IREE's passes from after `SCHEDULE_CONCURRENCY` to the end of the stream phase."""
    options = dict(flag.partition("=")[::2] for flag in flags)
    synchronous = options.get("--iree-scheduling-initialization-mode") != "async"
    fuse_bindings = options.get("--iree-scheduling-optimize-bindings", "").lower() not in (
        "false",
        "0",
    )
    return [
        *["iree-stream-sync-initializers"] * synchronous,
        "iree-stream-propagate-timepoints",
        "iree-stream-materialize-builtins",
        "iree-stream-cleanup-pipeline",
        "iree-stream-verify-lowering-to-async",
        "iree-stream-cmd-transformation-pipeline",
        f"iree-stream-optimization-pipeline{{optimize-bindings={str(fuse_bindings).lower()}}}",
        "iree-stream-cleanup-pipeline",
        "symbol-dce",
    ]


def stock_passes(flags: Sequence[str] = (), second_elision: bool = False) -> list[str]:
    """IREE's stream passes after its first elision, in its own order."""
    return [
        EMPLACE,
        *passes_before_scheduling(second_elision),
        SCHEDULE_EXECUTION,
        SCHEDULE_CONCURRENCY,
        *passes_after_scheduling(flags),
    ]


def run_passes(source: Path, output: Path, passes: Sequence[str], flags: Sequence[str]) -> None:
    # iree-opt shares the flags of the stream passes with iree-compile, but not the others.
    shared = [flag for flag in flags if flag.startswith("--iree-stream-")]
    pipeline = f"--pass-pipeline=builtin.module({','.join(passes)})"
    run_tool("iree-opt", source, pipeline, *shared, "-o", output)


def count_copies(scheduled: Path) -> int:
    with scheduled.open("rb") as lines:
        return sum(line[:200].lstrip().startswith(b"stream.cmd.copy") for line in lines)


def stream_phase(options: argparse.Namespace, flags: Sequence[str], steps: dict[str, Path]) -> None:
    """Make the step "scheduled" from the step "stream"."""

    def iree(source: str, output: str, passes: Sequence[str]) -> None:
        run_passes(steps[source], steps[output], passes, flags)

    def lastuse(source: str, output: str, *arguments: str) -> None:
        run_tool("lastuse", "opt", steps[source], *arguments, "-o", steps[output])

    elide = ["-p", "materialize-cow,elide-copies"]
    if options.donate:
        elide += [f"--entry={options.entry}", f"--donate={options.donate}"]
    if options.stock_passes:
        lastuse("stream", "elided", *elide)
        iree("elided", "scheduled", stock_passes(flags, options.second_elision))
        return
    iree("stream", "emplaced", [EMPLACE])
    lastuse("emplaced", "elided", *elide)
    refine = [in_functions("canonicalize"), *passes_before_scheduling(options.second_elision)]
    iree("elided", "refined", refine)
    lastuse("refined", "formed", "-p", "form-streams")
    iree("formed", "scheduled", passes_after_scheduling(flags))


def compile_model(options: argparse.Namespace, flags: list[str], folder: Path) -> int:
    """Write `options.output`, and each step's file to `folder`. Return the number of copies."""
    model: Path = options.model.absolute()
    if not model.is_file():
        raise StepFailed(f"{options.model}: no such file")
    if not options.output.absolute().parent.is_dir():
        raise StepFailed(f"{options.output.parent}: no such folder")
    if model.resolve() == options.output.resolve():
        raise StepFailed(f"{options.model}: the output would overwrite it")
    if not any(flag.startswith("--iree-hal-target-") for flag in flags):
        given = {flag.partition("=")[0] for flag in flags}
        flags = [flag for flag in DEFAULT_TARGET if flag.partition("=")[0] not in given] + flags
    steps = {step: folder / f"{step}.mlir" for step in STEPS}
    if model.resolve() in (path.resolve() for path in steps.values()):
        raise StepFailed(f"{options.model}: a step would overwrite it; choose another --keep")
    if model.suffix == ".onnx":
        import_onnx(model, steps["imported"])
        model = steps["imported"]
    lower_to_stream(model, steps["stream"], flags)
    stream_phase(options, flags, steps)
    run_tool(
        "iree-compile", steps["scheduled"], *flags, "--compile-from=stream", "-o", options.output
    )
    return count_copies(steps["scheduled"])


def parse_arguments(arguments: Sequence[str] | None) -> tuple[argparse.Namespace, list[str]]:
    parser = argparse.ArgumentParser(
        description=__doc__.splitlines()[0],
        epilog="Other flags, written --name=value, go to iree-compile. "
        "Without a target among them, the target is a generic CPU.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("model", type=Path, help=".onnx, or MLIR at any stage up to IREE's copy-on-write")
    add("-o", "--output", type=Path, required=True, metavar="OUT.vmfb")
    add("--donate", metavar="N,...", help="arguments that the entry function may overwrite")
    add("--entry", default="main", help="the function whose arguments --donate counts")
    add("--second-elision", action="store_true", help="keep IREE's own later elision pass")
    add(
        "--stock-passes",
        action="store_true",
        help="keep IREE's scheduling, which adds concurrency but can move a read past a write",
    )
    add("--keep", type=Path, metavar="DIR", help="keep the MLIR of each step in this folder")
    options, flags = parser.parse_known_args(arguments)
    for flag in flags:
        if not flag.startswith("-"):
            parser.error(f"{flag}: write flags for iree-compile as --name=value")
        if flag.startswith(UNSUPPORTED_FLAGS):
            parser.error(f"{flag} changes the steps that this script runs itself")
    return options, flags


def main(arguments: Sequence[str] | None = None) -> int:
    options, flags = parse_arguments(arguments)
    try:
        with tempfile.TemporaryDirectory() as scratch:
            folder = (options.keep or Path(scratch)).absolute()
            folder.mkdir(parents=True, exist_ok=True)
            copies = compile_model(options, flags, folder)
    except (StepFailed, OSError) as error:
        print(error, file=sys.stderr)
        return 2
    print(f"{options.output}: {copies} stream.cmd.copy")
    return 0


if __name__ == "__main__":
    sys.exit(main())
