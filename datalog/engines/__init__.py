"""Runs the rules on clingo or Soufflé. Every engine gives the same rows."""

from lastuse.datalog.engines.choice import ENGINES, engine_versions, resolve_engine, solve, warm_up
from lastuse.datalog.engines.fact_files import write_facts
from lastuse.datalog.engines.provenance import Derivation, derive
from lastuse.datalog.load import load_rules, variants
from lastuse.datalog.program import Clause, Facts, Relation, Row, Rules

__all__ = [
    "ENGINES",
    "Clause",
    "Derivation",
    "Facts",
    "Relation",
    "Row",
    "Rules",
    "derive",
    "engine_versions",
    "load_rules",
    "resolve_engine",
    "solve",
    "variants",
    "warm_up",
    "write_facts",
]
