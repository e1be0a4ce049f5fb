"""What `batch` and `compare` share: their options, and how a worker reads a unit."""

import copy
import math
import os
import re
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, cast

from lastuse.analysis.solver import Solver
from lastuse.batch.corpus import Corpus, Piece, find_files
from lastuse.batch.driver import Execution, update_folder
from lastuse.batch.job import Job
from lastuse.batch.layout import Manifest
from lastuse.batch.sandbox import UnitLimits
from lastuse.datalog.engines import Rules, engine_versions, resolve_engine, solve
from lastuse.frontend import files
from lastuse.frontend.files import PathName
from lastuse.frontend.reader import read_module
from lastuse.ir.module import Module
from lastuse.session.program import Options, Session
from lastuse.support import VERSION
from lastuse.support.errors import LastuseError
from lastuse.support.timing import Timer

#: Files, folders and glob patterns.
Paths = PathName | Sequence[PathName]

# These reach the manifest in another form, or change no row.
_NOT_RECORDED = ("engine", "variant", "rules", "ops", "dump", "max_file_size", "timing")
_UNKNOWN_DIALECT = re.compile(r"custom op '.*' is unknown|[Dd]ialect .* not found")


class CorpusOptions(Options, total=False):
    """The keyword arguments of every function that reads a corpus. Each is also a flag."""

    split_input_file: bool
    #: How many units are analysed at once. By default, one for each core or thread of the cluster.
    jobs: int | None
    #: The address of a Dask scheduler. By default, a local cluster is started.
    scheduler: str | None
    #: Seconds for each unit.
    timeout: float
    #: Resident bytes for each unit, the interpreter and the engine included.
    memory_limit: int
    progress: bool


class CorpusSession(Session):
    """Checks the options on the client, and then travels to the workers inside the job."""

    def __init__(self, options: CorpusOptions) -> None:
        own = CorpusOptions.__annotations__.keys() - Options.__annotations__.keys()
        shared = {name: value for name, value in options.items() if name not in own}
        super().__init__(cast(Options, shared), options.get("split_input_file", False))
        self._version = VERSION
        self._execution = _execution(options)
        if options.get("timing"):
            raise LastuseError("the time of each phase is in the table `units`; leave out `timing`")
        if self._execution.scheduler is None:
            self._check_tool()

    def update(
        self,
        paths: Paths,
        output: PathName,
        kind: str,
        job: Job,
        rules: Mapping[str, Rules],
        **settings: Any,
    ) -> int:
        """Run `job` on what `output` lacks. `settings` are what else its rows depend on."""
        if os.fspath(output) in ("", files.STANDARD_STREAM) or "\0" in os.fspath(output):
            raise LastuseError(f"the results go to a folder, which {output!r} is not")
        for each in rules.values():
            if each.foreign and self.engine == "clingo":
                # This raises the refusal once, instead of for each unit.
                solve(each, {}, (), self.engine)
        given = [paths] if isinstance(paths, str | os.PathLike) else paths
        size = self.options.get("max_file_size", files.MAX_FILE_SIZE)
        corpus = Corpus(find_files(given, output), self.split, self.options.get("dump"), size)
        manifest = Manifest(
            kind,
            self._version,
            self.engine,
            engine_versions()[self.engine.removesuffix("-compiled")],
            {label: each.digest for label, each in rules.items()},
            dict(sorted((self._recorded_options() | settings).items())),
            job.tables,
        )
        return update_folder(Path(output), manifest, corpus, job, self._execution)

    def _recorded_options(self) -> dict[str, Any]:
        given = {name: each for name, each in self.options.items() if name not in _NOT_RECORDED}
        if self.descriptions:
            given["ops"] = {name: each.table for name, each in self.descriptions.items()}
        tool = self.options.get("syntax_tool")
        return given | {
            "entry": self.options.get("entry"),
            "donate": sorted(set(self.options.get("donate", ()))),
            "distinct_arguments": self.options.get("distinct_arguments", False),
            "syntax_tool": os.fspath(tool) if tool else None,
        }

    def check_worker(self) -> None:
        if self._version != VERSION:
            raise LastuseError(f"a worker has lastuse {VERSION}, not {self._version}")
        try:
            resolve_engine(self.engine)
            self._check_tool()
        except LastuseError as error:
            raise LastuseError(f"on a worker, {error}") from None
        read_module(b"", "")

    def _check_tool(self) -> None:
        if (tool := self.options.get("syntax_tool")) and shutil.which(tool) is None:
            raise LastuseError(f"cannot run syntax tool {tool}: there is no such program")

    def read_unit(self, piece: Piece, timer: Timer) -> Module:
        """A corpus may mix dialects, so what the user's tool does not know goes to our own."""
        session = self._timed_by(timer)
        try:
            return session._read(piece.unit, piece.file)
        except LastuseError as error:
            if not (self.options.get("syntax_tool") and _UNKNOWN_DIALECT.search(error.message)):
                raise
        session.options = self.options | {"syntax_tool": None}
        return session._read(piece.unit, piece.file)

    def solver_for(self, module: Module, timer: Timer) -> Solver:
        return self._timed_by(timer).entry_solver(module, needs_entry=False)

    def _timed_by(self, timer: Timer) -> "CorpusSession":
        session = copy.copy(self)
        session.timer = timer
        return session


def _execution(options: CorpusOptions) -> Execution:
    limits = UnitLimits(
        options.get("timeout", UnitLimits.seconds), options.get("memory_limit", UnitLimits.memory)
    )
    jobs = options.get("jobs")
    given = {"--jobs": jobs, "--timeout": limits.seconds, "--memory-limit": limits.memory}
    for flag, number in given.items():
        if number is not None and (number <= 0 or math.isnan(number)):
            raise LastuseError(f"{flag} {number}: it must be more than 0")
    return Execution(jobs, options.get("scheduler") or None, limits, options.get("progress", True))
