"""What is done with each unit, and what comes back."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import pyarrow as pa

from lastuse.analysis.solver import Solver
from lastuse.analysis.tables import Column, Table
from lastuse.batch.corpus import Piece
from lastuse.batch.layout import UNITS, Columns, schema_of
from lastuse.frontend.translator import Crashed
from lastuse.frontend.verifier import blaming_input
from lastuse.ir.core import Operation
from lastuse.ir.module import Module
from lastuse.support.errors import LastuseError
from lastuse.support.servers import describe_memory_limit
from lastuse.support.timing import Timer

OK, INVALID, ERROR = "ok", "invalid", "error"
TIMEOUT, MEMORY, CRASHED = "timeout", "memory", "crashed"
#: The statuses that depend on nothing but the unit. With any other it is tried again on resuming.
FINAL = (OK, INVALID)
UNMODELLED = "unmodelled"

_PHASES = ("translate", "parse", "facts", "solve", "read rows", "rewrite", "run")
_PHASE_COLUMNS = {phase: f"{phase.replace(' ', '_')}_seconds" for phase in _PHASES}
_LONGEST_ERROR = 2000

COMMON_TABLES: dict[str, Columns] = {
    UNITS: {
        "unit": "text",
        "file": "text",
        "line": "integer",
        "title": "text",
        "status": "text",
        "error": "text",
        "ops": "integer",
        "unmodelled_ops": "integer",
        "unmodelled_names": "text",
        "seconds": "float",
        **dict.fromkeys(_PHASE_COLUMNS.values(), "float"),
        "digest": "text",
    },
    UNMODELLED: {"unit": "text", "op": "text", "count": "integer"},
}


class Frontend(Protocol):
    """Reads units as the user's options say."""

    def check_worker(self) -> None:
        """Fail if this machine cannot do what the client's can."""

    def read_unit(self, piece: Piece, timer: Timer) -> Module: ...

    def solver_for(self, module: Module, timer: Timer) -> Solver: ...


class Case(NamedTuple):
    """A unit that has been read. Its solver has the unit's own timer."""

    piece: Piece
    module: Module
    solver: Solver


class Findings(NamedTuple):
    ops: int
    unmodelled: Iterable[Operation]
    #: For each table, a sequence of cells for each column after `unit`.
    tables: Mapping[str, Sequence[Sequence[Any]]]


class Job(ABC):
    """Is pickled and sent to the workers, so it holds all that it needs."""

    #: How many small units `analyze` should be given at once.
    group_size = 1

    def __init__(self, frontend: Frontend, tables: Mapping[str, Columns]) -> None:
        self.frontend = frontend
        self.tables = COMMON_TABLES | dict(tables)

    @abstractmethod
    def prepare(self) -> None:
        """Spend the time that no unit is to be charged for."""

    @abstractmethod
    def analyze(self, cases: Sequence[Case]) -> list[Findings]:
        """The findings of each case. If this fails for several, each half is given again."""


@dataclass(frozen=True)
class Outcome:
    """A row of `units`, and a serialised record batch for each other table that gets rows."""

    unit: dict[str, Any]
    batches: dict[str, bytes] = field(default_factory=dict)


def failure(piece: Piece, status: str, error: str, seconds: float = 0.0) -> Outcome:
    text = error[:_LONGEST_ERROR].encode(errors="backslashreplace").decode()
    return Outcome(_identity(piece) | {"status": status, "error": text, "seconds": seconds})


def _identity(piece: Piece) -> dict[str, Any]:
    unit = piece.unit
    place = {"unit": piece.name, "file": piece.file, "line": unit.first_line, "title": unit.title}
    return place | {"digest": piece.digest()}


class Runner:
    """Does a job in this process."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._schemas = {name: schema_of(columns) for name, columns in job.tables.items()}
        job.frontend.check_worker()
        job.prepare()
        # Arrow finishes its imports on first use.
        self._serialize(UNMODELLED, "", [[""], [0]])

    def outcomes(self, pieces: Sequence[Piece]) -> list[Outcome]:
        """Never raises: whatever goes wrong is the outcome of the unit that it is due to."""
        frontend, timers = self._job.frontend, {piece.name: Timer() for piece in pieces}
        outcomes, cases = [], []
        for piece in pieces:
            timer, module = timers[piece.name], None
            try:
                with timer.phase("parse"):
                    module = frontend.read_unit(piece.loaded(), timer)
                cases.append(Case(piece, module, frontend.solver_for(module, timer)))
            except Exception as error:
                outcomes.append(_failure_from(piece, error, was_read=module is not None))
        outcomes += self._analyzed(cases)
        for outcome in outcomes:
            seconds = timers[outcome.unit["unit"]].seconds
            outcome.unit.update({name: seconds.get(at, 0.0) for at, name in _PHASE_COLUMNS.items()})
            outcome.unit["seconds"] = sum(seconds.values())
        return outcomes

    def _analyzed(self, cases: Sequence[Case]) -> list[Outcome]:
        if len(cases) <= 1:
            return list(map(self._alone, cases))
        with suppress(Exception):
            found = zip(cases, self._job.analyze(cases), strict=True)
            return [self._success(case.piece, findings) for case, findings in found]
        half = len(cases) // 2
        return self._analyzed(cases[:half]) + self._analyzed(cases[half:])

    def _alone(self, case: Case) -> Outcome:
        try:
            with case.solver.timer.phase("other"), blaming_input(case.module):
                return self._success(case.piece, *self._job.analyze([case]))
        except Exception as error:
            return _failure_from(case.piece, error, was_read=True)

    def _success(self, piece: Piece, findings: Findings) -> Outcome:
        unmodelled = Counter(sorted(op.name for op in findings.unmodelled))
        tables = dict(findings.tables)
        tables[UNMODELLED] = [list(unmodelled), list(unmodelled.values())]
        unit = {
            "status": OK,
            "error": "",
            "ops": findings.ops,
            "unmodelled_ops": unmodelled.total(),
            "unmodelled_names": " ".join(unmodelled),
        }
        batches = {
            table: self._serialize(table, piece.name, columns)
            for table, columns in tables.items()
            if columns and columns[0]
        }
        return Outcome(_identity(piece) | unit, batches)

    def _serialize(self, table: str, unit: str, columns: Sequence[Sequence[Any]]) -> bytes:
        cells = [[unit] * len(columns[0]), *columns]
        return bytes(pa.record_batch(cells, schema=self._schemas[table]).serialize())


def unreadable(piece: Piece, error: Exception) -> Outcome:
    """The outcome of a unit whose file the client could not read."""
    return _failure_from(piece, error, was_read=True)


def _failure_from(piece: Piece, error: Exception, *, was_read: bool) -> Outcome:
    if isinstance(error, MemoryError):
        return failure(piece, MEMORY, f"{piece.name}: out of memory{describe_memory_limit()}")
    status = _reading_status(error) if isinstance(error, LastuseError) and not was_read else ERROR
    return failure(piece, status, describe_error(piece, error))


def describe_error(piece: Piece, error: Exception) -> str:
    """A message that starts with a place in the unit."""
    if not isinstance(error, LastuseError):
        return f"{piece.name}: internal error ({type(error).__name__}: {str(error)[:200]})"
    is_placed = error.place is not None and error.place.file == piece.file
    return str(error) if is_placed else f"{piece.name}: {error}"


def _reading_status(error: LastuseError) -> str:
    cause: BaseException | None = error
    while cause is not None and not isinstance(cause, Crashed):
        cause = cause.__context__
    if cause is not None:
        return CRASHED
    return INVALID if error.place and error.place.line else ERROR


def stored_columns(leading: Sequence[str], columns: Sequence[Column]) -> Columns:
    """`unit`, the text columns `leading`, then a relation's. A name that is taken gets a `_`."""
    stored: Columns = dict.fromkeys(("unit", *leading), "text")
    own = {column.name for column in columns}
    for column in columns or [Column("holds", "integer")]:
        name = column.name
        while name in stored or (name != column.name and name in own):
            name += "_"
        stored[name] = column.kind
    return stored


def stored_cells(table: Table) -> list[Sequence[Any]]:
    """The cells for the relation's part of `stored_columns`."""
    return [
        list(map(float, table.cells[c.name])) if c.kind == "float" else table.cells[c.name]
        for c in table.columns
    ] or [[1] * table.size]
