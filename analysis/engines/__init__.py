"""Runs the rules on clingo or Soufflé. Every engine gives the same rows."""

from lastuse.analysis.datalog.load import load_rules, variants
from lastuse.analysis.datalog.program import Clause, Facts, Relation, Row, Rules
from lastuse.analysis.engines.choice import ENGINES, engine_versions, resolve_engine, solve, warm_up
from lastuse.analysis.engines.fact_files import write_facts
from lastuse.analysis.engines.provenance import Derivation, derive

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
