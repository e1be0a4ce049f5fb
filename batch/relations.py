"""The job of `lastuse batch`: the relations of each unit as it is given."""

from collections.abc import Iterable, Sequence

from lastuse.analysis.sizes import byte_size
from lastuse.analysis.tables import Labels, listed_relations, table_columns
from lastuse.batch.job import (
    UNMODELLED,
    Case,
    Findings,
    Frontend,
    Job,
    stored_cells,
    stored_columns,
)
from lastuse.batch.joint import can_solve_jointly, solve_jointly
from lastuse.batch.layout import RELATIONS
from lastuse.datalog.engines import Facts, Row, Rules, solve
from lastuse.frontend.facts import extract_facts
from lastuse.frontend.numbering import Numbering
from lastuse.support.timing import Timer

#: Its table gets one more column, `bytes`, which is null where a size is dynamic.
KEPT_COPY = "kept_copy"
_JOINT_UNITS = 128


class RelationsJob(Job):
    def __init__(self, frontend: Frontend, rules: Rules, engine: str, names: Sequence[str]) -> None:
        self._rules, self._engine = rules, engine
        self._relations = [rules.relation(name) for name in names or listed_relations(rules)]
        self._outputs = sorted({UNMODELLED, *(relation.full_name for relation in self._relations)})
        tables = {
            RELATIONS + relation.name: stored_columns((), table_columns(relation))
            for relation in self._relations
        }
        if RELATIONS + KEPT_COPY in tables:
            tables[RELATIONS + KEPT_COPY]["bytes"] = "integer"
        super().__init__(frontend, tables)
        self._inputs = rules.inputs_for(self._outputs)
        self.group_size = _JOINT_UNITS if can_solve_jointly(rules, engine) else 1

    def prepare(self) -> None:
        warm_up(self._rules, self._outputs, self._engine)

    def analyze(self, cases: Sequence[Case]) -> list[Findings]:
        programs, facts = [], []
        for _, module, solver in cases:
            with solver.timer.phase("facts"):
                programs.append(Numbering(module))
                facts.append(extract_facts(programs[-1], self._inputs, solver.settings))
        timers = [case.solver.timer for case in cases]
        return list(map(self._findings, programs, self._solve(facts, timers), timers))

    def _solve(self, facts: Sequence[Facts], timers: Sequence[Timer]) -> list[dict[str, list[Row]]]:
        """Units that are solved together share the time by their numbers of facts."""
        if len(facts) == 1:
            return [solve(self._rules, facts[0], self._outputs, self._engine, timers[0])]
        shared = Timer()
        with shared.phase("solve"):
            rows = solve_jointly(self._rules, facts, self._outputs, self._engine, shared)
        weights = [1 + sum(map(len, each.values())) for each in facts]
        total = sum(weights)
        for timer, weight in zip(timers, weights, strict=True):
            for phase, seconds in shared.seconds.items():
                timer.seconds[phase] = timer.seconds.get(phase, 0.0) + seconds * weight / total
        return rows

    def _findings(self, program: Numbering, rows: dict[str, list[Row]], timer: Timer) -> Findings:
        labels, tables = Labels(program), {}
        with timer.phase("read rows"):
            for relation in self._relations:
                if rows[relation.full_name]:
                    table = labels.table(relation, rows[relation.full_name])
                    tables[RELATIONS + relation.name] = cells = stored_cells(table)
                    if relation.name == KEPT_COPY:
                        values = program.values
                        cells.append([byte_size(values[id]) for id in table.cells["value_id"]])
        unmodelled = [program.ops[int(id)] for (id,) in rows[UNMODELLED]]
        return Findings(len(program.ops), unmodelled, tables)


def warm_up(rules: Rules, outputs: Iterable[str], engine: str) -> None:
    """Load the engine, and let it check or compile the rules."""
    solve(rules, {}, outputs if engine == "souffle-compiled" else (), engine)
