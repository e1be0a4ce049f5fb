"""`lastuse compile`."""

import os
import sys
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from lastuse.compiler.pipeline import STAGES, STEPS, STOCK_PASSES, Outcome
from lastuse.compiler.traffic import Traffic
from lastuse.frontend import files
from lastuse.frontend.files import PathName
from lastuse.session.models import Model, open_model
from lastuse.session.program import Options
from lastuse.support.errors import LastuseError, Place

if TYPE_CHECKING:
    from lastuse.compiler.runtime import LoadedModule, Parameters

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
    if unknown := set(stock_passes).difference(STOCK_PASSES):
        raise LastuseError(
            f"no stock pass {min(unknown)!r}; there are {' and '.join(STOCK_PASSES)}"
        )
    _check_outputs(model, output, keep)
    with open_model(model, flags, options) as session, ExitStack() as stack:
        path = session.scratch / "module"
        stages = stack.enter_context(_progress(session.name)) if progress else None
        outcome = session.compile(
            path, keep=keep, stock=stock_passes, verify=verify, on_stage=stages
        )
        compiled = CompiledModel(path.read_bytes(), outcome)
        if output is not None:
            files.write_file(output, [compiled.vmfb])
        return compiled


def _check_outputs(model: Model, output: PathName | None, keep: PathName | None) -> None:
    """Before any long work is done."""
    if output is not None and not Path(output).absolute().parent.is_dir():
        raise LastuseError("cannot write: no such folder", Place(os.fspath(output)))
    if isinstance(model, str | os.PathLike) and model != files.STANDARD_STREAM:
        written = [Path(keep, f"{step}.mlir") for step in STEPS] if keep is not None else []
        if Path(model).resolve() in (Path(it).resolve() for it in (output, *written) if it):
            raise LastuseError(
                "the output or a kept step would overwrite it", Place(os.fspath(model))
            )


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
        bar.update(STAGES.index(stage) + 1 - bar.n)

    ticker = threading.Thread(target=tick, daemon=True)
    ticker.start()
    try:
        yield enter
    finally:
        done.set()
        ticker.join()
        bar.close()
