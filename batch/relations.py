"""The job of `lastuse batch`: the relations of each unit as it is given."""

from collections.abc import Iterable, Sequence

from lastuse.analysis.engines import Rules, solve
from lastuse.analysis.sizes import byte_size
from lastuse.analysis.solver import Solver
from lastuse.analysis.tables import Labels, listed_relations, table_columns
from lastuse.batch.corpus import Piece
from lastuse.batch.job import UNMODELLED, Findings, Frontend, Job, stored_cells, stored_columns
from lastuse.batch.layout import RELATIONS
from lastuse.ir.module import Module

#: Its table gets one more column, `bytes`, which is null where a size is dynamic.
KEPT_COPY = "kept_copy"


class RelationsJob(Job):
    def __init__(self, frontend: Frontend, rules: Rules, engine: str, names: Sequence[str]) -> None:
        self._rules, self._engine = rules, engine
        self._relations = [rules.relation(name) for name in names or listed_relations(rules)]
        self._outputs = sorted({UNMODELLED, *(relation.name for relation in self._relations)})
        tables = {
            RELATIONS + relation.name: stored_columns((), table_columns(relation))
            for relation in self._relations
        }
        if RELATIONS + KEPT_COPY in tables:
            tables[RELATIONS + KEPT_COPY]["bytes"] = "integer"
        super().__init__(frontend, tables)

    def prepare(self) -> None:
        compile_rules(self._rules, self._outputs, self._engine)

    def analyze(self, piece: Piece, module: Module, solver: Solver) -> Findings:
        solution = solver.solve(module, self._outputs)
        labels, tables = Labels(solution.program), {}
        with solver.timer.phase("read rows"):
            for relation in self._relations:
                if rows := solution.ids[relation.name]:
                    table = labels.table(relation, rows)
                    tables[RELATIONS + relation.name] = cells = stored_cells(table)
                    if relation.name == KEPT_COPY:
                        values = solution.program.values
                        cells.append([byte_size(values[id]) for id in table.cells["value_id"]])
        return Findings(len(solution.program.ops), solution.members(UNMODELLED), tables)


def compile_rules(rules: Rules, outputs: Iterable[str], engine: str) -> None:
    """Fill the cache of the compiled engine. The others need nothing."""
    if engine == "souffle-compiled":
        solve(rules, {}, outputs, engine)
