"""What every public function that takes a model does first and last."""

import io
import tempfile
import warnings
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from lastuse.compiler import models
from lastuse.compiler.flags import Flags, parse_flags
from lastuse.compiler.iree import Iree, IreeFailed, check_version
from lastuse.compiler.pipeline import Compilation, Outcome
from lastuse.explanations.passes.hazards import Rejected
from lastuse.frontend import files
from lastuse.frontend.files import PathName
from lastuse.frontend.reader import read_module
from lastuse.ir.module import Module
from lastuse.session.program import Options, Session, Source, open_session
from lastuse.support.errors import LastuseError

#: A `Source`, a `jax.stages.Lowered`, an exported PyTorch program or an `onnx.ModelProto`.
Model = Source | object
_Made = TypeVar("_Made")

#: These tell our own reader what to do, and IREE reads a model.
_NOT_FOR_MODELS = ("syntax_tool", "dump", "max_nesting", "max_bracket_nesting")


def classify(source: Model, options: Options, split: bool = False) -> tuple[Any, bool]:
    """Whether `source` is a model, which only IREE can lower. Use the source that comes back."""
    if models.is_framework_model(source):
        return source, True
    if split or any(options.get(name) is not None for name in _NOT_FOR_MODELS):
        return source, False
    data, name = files.read_source(source, options.get("max_file_size", files.MAX_FILE_SIZE))
    # A pipe cannot be read twice.
    again = io.BytesIO(data)
    again.name = name
    return again, models.has_input_dialect(data)


def refuse_model_options(flags: str | Sequence[str]) -> None:
    if flags:
        given = flags if isinstance(flags, str) else " ".join(flags)
        raise LastuseError(f"unrecognized arguments: {given}; IREE's flags apply only to a model")


@dataclass
class ModelSession:
    """One model, which may be compiled more than once. Make it with `open_model`."""

    session: Session
    flags: Flags
    scratch: Path
    path: Path
    name: str
    #: Started ahead of the first compilation.
    waiting: Iree | None

    def compile(
        self,
        output: Path,
        *,
        keep: PathName | None = None,
        values: Path | None = None,
        stock: Collection[str] = (),
        verify: bool = True,
        on_stage: Callable[[str], None] | None = None,
    ) -> Outcome:
        """`values` receives what `lower` would read, if this compilation passes through that."""

        def attempt(compilation: Compilation) -> Outcome:
            def on_step(step: str) -> None:
                if values is not None and step == "stream" and not compilation.has_rewritten_values:
                    compilation.iree.write(values, "generic")
                if keep is not None:
                    # Each step arrives at once, so that those before a failure can be looked at.
                    with files.new_folder(keep) as folder:
                        compilation.iree.write(folder / f"{step}.mlir")

            compilation.stock, compilation.verify, compilation.on_step = stock, verify, on_step
            compilation.on_stage = on_stage or compilation.on_stage
            return compilation.run(self.path, output)

        outcome, fallback = self.with_fallback(attempt)
        if fallback:
            warnings.warn(fallback, stacklevel=3)
        return outcome

    def with_fallback(self, attempt: Callable[[Compilation], _Made]) -> tuple[_Made, str]:
        """What `attempt` makes, and if that is of the plain form, a sentence that says why."""
        with self.compilation() as first:
            try:
                return attempt(first), ""
            except (IreeFailed, Rejected) as error:
                if not (first.is_lowered or first.has_rewritten_values):
                    raise
                failure = error
        # Less can go wrong in that form, and IREE generates code for more of its kernels.
        with self.compilation() as second:
            second.is_plain = True
            made = attempt(second)
        cause = "the checker rejects" if isinstance(failure, Rejected) else "IREE failed on"
        return made, f"no result is computed in place, since {cause} that form: {failure}"

    def compile_stock(self, output: Path) -> Outcome:
        with self.compilation() as compilation:
            return compilation.run_stock(self.path, output)

    def lower(self) -> Module:
        """The model as stream IR whose resources are still values, with its weights."""
        path = self.scratch / "values.mlir"
        with self.compilation() as compilation:
            compilation.is_plain = True
            compilation.lower(self.path)
            compilation.iree.write(path, "generic")
        return self.read_values(path)

    def read_values(self, path: Path) -> Module:
        return read_module(
            path.read_bytes(), f"<stream IR of {self.name}>", timer=self.session.timer
        )

    @contextmanager
    def compilation(self) -> Iterator[Compilation]:
        iree, self.waiting = self.waiting or Iree(self.scratch), None
        iree.name, iree.timer = self.name, self.session.timer
        with closing(iree):
            options = self.session.options
            compilation = Compilation(iree, self.flags, self.session.solver(), options.get("entry"))
            compilation.clones_first = bool(
                options.get("rules") or options.get("variant") == "original"
            )
            yield compilation


@contextmanager
def open_model(
    model: Model, flags: str | Sequence[str], options: Options
) -> Iterator[ModelSession]:
    check_version()
    parsed = parse_flags(flags)
    for name in _NOT_FOR_MODELS:
        if options.get(name) is not None:
            raise LastuseError(
                f"--{name.replace('_', '-')} does not apply to a model, which IREE reads"
            )
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="lastuse-")))
        iree = stack.enter_context(closing(Iree(scratch)))
        session = stack.enter_context(open_session(**options))
        found = models.model_file(model, scratch, options.get("max_file_size", files.MAX_FILE_SIZE))
        yield ModelSession(session, parsed, scratch, *found, iree)
