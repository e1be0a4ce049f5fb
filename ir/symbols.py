"""Finding the op that a symbol reference means."""

from lastuse.ir.attributes import Symbol
from lastuse.ir.core import Operation

SYMBOL_TABLES = frozenset(
    {
        "builtin.module",
        "flow.executable",
        "gpu.module",
        "hal.executable",
        "hal.executable.variant",
        "stream.executable",
    }
)


class SymbolTables:
    """Resolves references, and remembers each table that it has read."""

    def __init__(self) -> None:
        self._tables: dict[Operation, dict[str, Operation]] = {}
        self._scopes: dict[Operation, Operation] = {}

    def members(self, table: Operation) -> dict[str, Operation]:
        """The named ops directly inside `table`."""
        if table not in self._tables:
            ops = (op for region in table.regions for block in region.blocks for op in block)
            self._tables[table] = {op.attr("sym_name"): op for op in ops if op.attr("sym_name")}
        return self._tables[table]

    def lookup(self, user: Operation, symbol: Symbol) -> Operation | None:
        """Resolve `symbol` from the nearest table around `user`."""
        found: Operation | None = self._scope(user)
        for name in symbol.path:
            found = self.members(found).get(name) if found else None
        return found

    def _scope(self, user: Operation) -> Operation:
        passed, scope = [], user
        for scope in user.ancestors():
            if scope in self._scopes or scope.name in SYMBOL_TABLES:
                break
            passed.append(scope)
        scope = self._scopes.get(scope, scope)
        self._scopes.update(dict.fromkeys(passed, scope))
        return scope
