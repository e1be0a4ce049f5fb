"""IR to facts. `rules/schema.dl` says what each relation means."""

from collections.abc import Collection
from importlib import import_module

from lastuse.frontend.facts.provider import Facts, Request
from lastuse.frontend.numbering import Numbering
from lastuse.frontend.op_files import check_described_ops
from lastuse.frontend.settings import Settings
from lastuse.ir.ops import describing

# Each has a `PROVIDERS` list, and states the relations of one file of `rules/schema/`.
_TOPICS = (
    "buffers",
    "structure",
    "effects",
    "loops",
    "memrefs",
    "claims",
    "carrying",
    "value_numbers",
    "folding",
    "closures",
    "streams",
    "spelling",
    "steps",
    "placement",
    "selections",
)


def extract_facts(program: Numbering, wanted: Collection[str], settings: Settings) -> Facts:
    """Return the rows of the `wanted` input relations. Nothing is spent on the others."""
    request = Request(program, settings, frozenset(wanted))
    if settings.ops:
        check_described_ops(program.module, program.ops, settings.ops)
    with describing(settings.records):
        for topic in _TOPICS:
            for provider in import_module(f"{__name__}.{topic}").PROVIDERS:
                if not provider.relations.isdisjoint(wanted):
                    provider.state(request)
    facts = {name: request.rows[name] for name in wanted}
    # pyparsing leaves this frame in a reference cycle, and the collector may be off.
    request.rows.clear()
    return facts
