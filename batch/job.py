"""What is done with each unit, and what comes back."""

from __future__ import annotations

import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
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
from lastuse.ir.errors import LastuseError
from lastuse.ir.module import Module
from lastuse.ir.timing import Timer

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


class Findings(NamedTuple):
    ops: int
    unmodelled: Iterable[Operation]
    #: For each table, a sequence of cells for each column after `unit`.
    tables: Mapping[str, Sequence[Sequence[Any]]]


class Job(ABC):
    """Is pickled and sent to the workers, so it holds all that it needs."""

    def __init__(self, frontend: Frontend, tables: Mapping[str, Columns]) -> None:
        self.frontend = frontend
        self.tables = COMMON_TABLES | dict(tables)

    @abstractmethod
    def prepare(self) -> None:
        """Spend the time that no unit is to be charged for."""

    @abstractmethod
    def analyze(self, piece: Piece, module: Module, solver: Solver) -> Findings: ...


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
    """Does a job in this process, unit by unit."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._schemas = {name: schema_of(columns) for name, columns in job.tables.items()}
        job.frontend.check_worker()
        job.prepare()
        # Arrow finishes its imports on first use.
        self._serialize(UNMODELLED, "", [[""], [0]])

    def outcome(self, piece: Piece) -> Outcome:
        """Never raises: whatever goes wrong is the outcome of this unit."""
        start, timer, module = time.perf_counter(), Timer(), None
        try:
            module = self._job.frontend.read_unit(piece, timer)
            solver = self._job.frontend.solver_for(module, timer)
            with blaming_input(module):
                findings = self._job.analyze(piece, module, solver)
            outcome = self._success(piece, findings)
        except LastuseError as error:
            is_placed = error.place is not None and error.place.file == piece.file
            status = _reading_status(error) if module is None else ERROR
            outcome = failure(piece, status, str(error) if is_placed else f"{piece.name}: {error}")
        except MemoryError:
            outcome = failure(piece, MEMORY, f"{piece.name}: out of memory")
        except Exception as error:
            cause = f"{type(error).__name__}: {str(error)[:200]}"
            outcome = failure(piece, ERROR, f"{piece.name}: internal error ({cause})")
        for phase, column in _PHASE_COLUMNS.items():
            outcome.unit[column] = timer.seconds.get(phase, 0.0)
        outcome.unit["seconds"] = time.perf_counter() - start
        return outcome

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
