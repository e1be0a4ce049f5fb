"""`lastuse compile`."""

import codecs
import os
import sys
import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from lastuse._session import Options, Source, content, open_session
from lastuse.compiler.flags import parse_flags
from lastuse.compiler.frameworks import framework_source
from lastuse.compiler.iree import Iree, check_version
from lastuse.compiler.pipeline import STAGES, STOCK_PASSES, Compilation, Outcome
from lastuse.compiler.traffic import Traffic
from lastuse.frontend import files
from lastuse.frontend.files import PathName
from lastuse.ir.errors import LastuseError, Place

if TYPE_CHECKING:
    from lastuse.compiler.runtime import LoadedModule, Parameters

#: A `Source`, a `jax.stages.Lowered`, an exported PyTorch program or an `onnx.ModelProto`.
Model = Source | object

#: The steps that `keep` holds, each as NAME.mlir.
KEPT_STEPS = ("imported", "stream", "elided", "formed", "async", "scheduled")
#: The options of commands that read IR with our own reader, as `compile` does not.
_NOT_FOR_MODELS = ("syntax_tool", "dump", "max_nesting", "max_bracket_nesting")
_SECONDS_BEFORE_PROGRESS = 2


@dataclass(frozen=True)
class CompiledModel:
    """A module for IREE's runtime, and what a call of its entry function copies."""

    #: The module as `iree-compile` would write it.
    vmfb: bytes = field(repr=False)
    _outcome: Outcome = field(repr=False)

    @property
    def _call(self) -> Traffic:
        return self._outcome.calls.get(self._outcome.entry or "", Traffic())

    @property
    def copies(self) -> int:
        """In one call. Every branch counts, and a loop of unknown length counts once."""
        return self._call.copies

    @property
    def copied_bytes(self) -> int:
        """Of those copies and of transfers to and from the host, where sizes are constants."""
        return self._call.copied_bytes

    @property
    def startup_copied_bytes(self) -> int:
        return self._outcome.startup.copied_bytes

    def load(
        self, driver: Any = "local-task", parameters: "Parameters | None" = None
    ) -> "LoadedModule":
        """Start the module on a device, given by its URI or as an `iree.runtime.HalDevice`.

        `parameters` is the archive of the external weights, or one for each scope.
        """
        from lastuse.compiler.runtime import LoadedModule

        outcome = self._outcome
        return LoadedModule(self.vmfb, outcome.entry, outcome.mutated, driver, parameters)

    def __str__(self) -> str:
        calls = self._outcome.calls
        lines = [
            f"@{name}: {traffic} per call"
            for name, traffic in calls.items()
            if name.removesuffix("$async") not in calls.keys() - {name}
        ]
        if self._outcome.startup.copied_bytes:
            lines.append(f"start-up: {self._outcome.startup}")
        return "\n".join(lines)


def compile(
    model: Model,
    output: PathName | None = None,
    *,
    flags: str | Sequence[str] = (),
    keep: PathName | None = None,
    stock_passes: Collection[str] = (),
    verify: bool = True,
    progress: bool = False,
    **options: Unpack[Options],
) -> CompiledModel:
    """Compile with IREE, with our passes in place of its own, and write the module to `output`.

    `flags` are those of `iree-compile`. Without a target among them, it is a generic CPU. `keep` is
    a folder for the MLIR of each step. `stock_passes` may name "elision" and "scheduling", to keep
    those passes of IREE's as well.
    """
    check_version()
    parsed = parse_flags(flags)
    _check_options(options, stock_passes)
    _check_outputs(model, output, keep)
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="lastuse-")))
        iree = stack.enter_context(closing(Iree(scratch)))
        session = stack.enter_context(open_session(**options))
        iree.timer = session.timer
        path, iree.name = model_file(
            model, scratch, options.get("max_file_size", files.MAX_FILE_SIZE)
        )
        compilation = Compilation(
            iree, parsed, session.solver(), options.get("entry"), stock_passes, verify
        )
        if progress:
            compilation.on_stage = stack.enter_context(_progress(iree.name))
        if keep is not None:
            compilation.on_step = partial(_keep_step, iree, keep)
        outcome = compilation.run(path, scratch / "module")
        iree.close()
        compiled = CompiledModel((scratch / "module").read_bytes(), outcome)
        if output is not None:
            files.write_file(output, [compiled.vmfb])
        return compiled


def _keep_step(iree: Iree, keep: PathName, step: str) -> None:
    """Each step arrives whole and at once, so that those before a failure can be looked at."""
    with files.new_folder(keep) as folder:
        iree.write(folder / f"{step}.mlir")


def _check_options(options: Options, stock_passes: Collection[str]) -> None:
    for name in _NOT_FOR_MODELS:
        if options.get(name) is not None:
            raise LastuseError(
                f"--{name.replace('_', '-')} does not apply to a model, which IREE reads"
            )
    if unknown := set(stock_passes).difference(STOCK_PASSES):
        raise LastuseError(
            f"no stock pass {min(unknown)!r}; there are {' and '.join(STOCK_PASSES)}"
        )


def _check_outputs(model: Model, output: PathName | None, keep: PathName | None) -> None:
    """Before any long work is done."""
    if output is not None and not Path(output).absolute().parent.is_dir():
        raise LastuseError("cannot write: no such folder", Place(os.fspath(output)))
    if isinstance(model, str | os.PathLike) and model != files.STANDARD_STREAM:
        written = [Path(keep, f"{step}.mlir") for step in KEPT_STEPS] if keep is not None else []
        if Path(model).resolve() in (Path(it).resolve() for it in (output, *written) if it):
            raise LastuseError(
                "the output or a kept step would overwrite it", Place(os.fspath(model))
            )


def model_file(model: Any, scratch: Path, max_size: int) -> tuple[Path, str]:
    """A file that IREE can read, and the name of the model in messages."""
    converted = framework_source(model)
    if converted is None and isinstance(model, str | os.PathLike) and Path(model).is_file():
        name = os.fspath(model)
        files.check_size(Path(model).stat().st_size, name, max_size)
        # IREE maps the file, which spares a copy of the weights.
        if not files.starts_with(model, codecs.BOM_UTF8):
            return Path(model), name
    if converted is None and not (
        isinstance(model, str | os.PathLike | bytes) or hasattr(model, "read")
    ):
        kinds = "a file, a jax.stages.Lowered, an exported PyTorch program or an onnx.ModelProto"
        raise LastuseError(f"a {type(model).__name__} is not a model; give {kinds}")
    data, name = converted or content(model, max_size)
    path = scratch / "model"
    path.write_bytes(data.removeprefix(codecs.BOM_UTF8))
    return path, name


@contextmanager
def _progress(name: str) -> Iterator[Any]:
    """Yields what to call with each stage. Short work shows nothing."""
    import threading

    from tqdm import tqdm

    form = "{desc} ({n} of {total}, {elapsed})"
    bar = tqdm(
        total=len(STAGES),
        bar_format=form,
        delay=_SECONDS_BEFORE_PROGRESS,
        leave=False,
        miniters=0,
        file=sys.stderr,
    )
    done = threading.Event()

    def tick() -> None:
        while not done.wait(1):
            bar.update(0)

    def enter(stage: str) -> None:
        bar.set_description_str(f"{name}: {stage}", refresh=False)
        bar.update()

    ticker = threading.Thread(target=tick, daemon=True)
    ticker.start()
    try:
        yield enter
    finally:
        done.set()
        ticker.join()
        bar.close()
