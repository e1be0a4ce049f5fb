"""Keeps each constant tensor in a global of its own."""

import re
from itertools import count

from lastuse.ir.builder import Builder
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects.memref import memref_type
from lastuse.ir.symbols import SYMBOL_TABLES, SymbolTables


class Constants:
    def __init__(self, symbols: SymbolTables) -> None:
        self._symbols = symbols
        self._names: dict[tuple[Operation, str], str] = {}
        self._serials = count()

    def buffer(self, constant: Operation) -> Value:
        """Load, just before `constant`, the global that has its value."""
        table = next(op for op in constant.ancestors() if op.name in SYMBOL_TABLES)
        type, text = memref_type(constant.result.type), constant.attr_text("value") or ""
        if (table, text) not in self._names:
            stem = "__constant_" + re.sub(r"\W", "", type.text.removeprefix("memref"))
            names = (f"{stem}_{serial}" for serial in self._serials)
            name = next(name for name in names if name not in self._symbols.members(table))
            self._names[table, text] = name
            properties = {
                "constant": "unit",
                "initial_value": text,
                "sym_name": f'"{name}"',
                "sym_visibility": '"private"',
                "type": type.text,
            }
            Builder.at_start(table.body, constant).create("memref.global", (), (), properties)
        reference = {"name": f"@{self._names[table, text]}"}
        return Builder.before(constant).create("memref.get_global", (), [type], reference).result
