"""IREE's stream phase, spelled out, since no `--compile-to` stops between its passes.

The lists follow `Dialect/Stream/Transforms/Passes.cpp`. A test holds `stock_passes` against the
installed compiler.
"""

from lastuse.compiler.flags import Flags
from lastuse.support.errors import LastuseError

_CLEANUP = "iree-stream-cleanup-pipeline"


def in_functions(*passes: str) -> str:
    listed = ",".join(passes)
    return ",".join(f"{op}({listed})" for op in ("func.func", "util.initializer", "util.func"))


CANONICALIZE = in_functions("canonicalize")

# IREE's own decisions, for which our passes stand.
COPY_ON_WRITE = in_functions("iree-stream-materialize-copy-on-write", "canonicalize")
ELIDE = "iree-stream-elide-async-copies"
EMPLACE = in_functions("canonicalize", "iree-stream-emplace-allocations")
REFINE = "iree-stream-refine-usage"
SCHEDULE = in_functions("iree-stream-schedule-execution", "iree-stream-schedule-concurrency")


#: From the end of the flow phase to resources, which have the meaning of values.
TO_VALUES = [
    "iree-util-verify-initialization-order",
    "iree-stream-tensor-transformation-pipeline",
    "iree-stream-specialize-encodings",
    in_functions("iree-stream-encode-host-tensors"),
    "stream.executable(iree-stream-encode-device-tensors)",
    "iree-stream-materialize-encodings",
    in_functions("iree-stream-layout-slices"),
]


def fold_values(flags: Flags) -> list[str]:
    """What is left to do before copy-on-write."""
    passes = [_CLEANUP, "iree-stream-verify-lowering-to-async-resources"]
    if flags.values.get("iree-parameter-encoder-output-file"):
        options = _options(flags, "iree-parameter-encoder-", "mode", "output-file", "output-scope")
        passes += [
            f"iree-stream-split-parameter-encoder{options}",
            "iree-util-propagate-subranges",
            "symbol-dce",
        ]
    return passes


def before_scheduling(*, folds: bool = False, elides: bool = False) -> list[str]:
    """From the choice of lifetimes up to the forming of execution regions.

    IREE's folders take resources for values, which they are no longer. So we leave them out.
    """
    return [
        *[CANONICALIZE, *[ELIDE] * elides, _CLEANUP] * (folds or elides),
        "iree-stream-verify-async-access-ranges",
        "iree-stream-place-transfer-executions",
    ]


def to_last_async_form(flags: Flags) -> list[str]:
    """From execution regions to the last form in which a write names the value that it replaces."""
    synchronous = flags.values.get("iree-scheduling-initialization-mode") != "async"
    return [
        *["iree-stream-sync-initializers"] * synchronous,
        "iree-stream-propagate-timepoints",
        "iree-stream-materialize-builtins",
        _CLEANUP,
        "iree-stream-verify-lowering-to-async",
    ]


def to_commands(flags: Flags) -> list[str]:
    """Allocates, and makes command buffers. Loops are still loops afterwards."""
    passes = ["iree-stream-cmd-transformation-pipeline"]
    if form := flags.values.get("iree-scheduling-dump-statistics-format"):
        file = _quoted(flags.values.get("iree-scheduling-dump-statistics-file", ""))
        passes.append(f"iree-stream-dump-statistics{{output-format={form} output-file={file}}}")
    return passes


def to_end(flags: Flags) -> list[str]:
    fuses = str(not flags.is_off("iree-scheduling-optimize-bindings")).lower()
    return [
        f"iree-stream-optimization-pipeline{{optimize-bindings={fuses}}}",
        _CLEANUP,
        "symbol-dce",
    ]


def stock_passes_to_async(flags: Flags) -> list[str]:
    """With IREE's own passes where ours would be."""
    return [
        *TO_VALUES,
        *fold_values(flags),
        COPY_ON_WRITE,
        ELIDE,
        EMPLACE,
        REFINE,
        *before_scheduling(elides=True),
        SCHEDULE,
        *to_last_async_form(flags),
    ]


def stock_passes(flags: Flags) -> list[str]:
    """The whole phase."""
    return [*stock_passes_to_async(flags), *to_commands(flags), *to_end(flags)]


def _options(flags: Flags, prefix: str, *names: str) -> str:
    given = {name: flags.values.get(prefix + name) for name in names}
    return "{" + " ".join(f"{name}={_quoted(it)}" for name, it in given.items() if it) + "}"


def _quoted(value: str) -> str:
    """MLIR's pipelines have no escapes, and count braces even inside quotes."""
    if any(character in value for character in '"{}'):
        raise LastuseError(f"{value!r} cannot be given to a pass: it has a quote or a brace")
    return f'"{value}"'
