"""A slice of the rules as files for Soufflé, with numbers for all values."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from lastuse.datalog.engines.tables import Codec, width
from lastuse.datalog.program import STEP_PREFIX, Facts
from lastuse.datalog.slicing import Slice, recursive_groups

PROGRAM_FILE = "rules.dl"

# A slice is checked and pruned already. These would cost most of Soufflé's start-up, and some
# change the atoms of a rule, which its plan counts.
_NEEDLESS_TRANSFORMERS = (
    "ComponentChecker",
    "ExecutionPlanChecker",
    "FoldAnonymousRecords",
    "GroundWitnessesTransformer",
    "GroundedTermsChecker",
    "InlineRelationsTransformer",
    "MagicSetTransformer",
    "MaterializeSingletonAggregationTransformer",
    "MinimiseProgramTransformer",
    "PartitionBodyLiteralsTransformer",
    "ReduceExistentialsTransformer",
    "RemoveEmptyRelationsTransformer",
    "RemoveRedundantRelationsTransformer",
    "RemoveRedundantSumsTransformer",
    "RemoveRelationCopiesTransformer",
    "ReplaceSingletonVariablesTransformer",
    "ResolveAnonymousRecordAliases",
    "SemanticChecker",
    "SimplifyConstantBinaryConstraintsTransformer",
    "SubsumptionQualifierTransformer",
)
_DISABLE = f"--disable-transformers={','.join(_NEEDLESS_TRANSFORMERS)}"
OPTIONS = ("--no-preprocessor", f"{_DISABLE},NameUnnamedVariablesTransformer")
PROVENANCE_OPTIONS = ("--no-preprocessor", _DISABLE, "--provenance=explain")


def program_text(part: Slice, rules: Iterable[str]) -> str:
    """Return the program made of `rules`, which are texts of the clauses of `part`."""
    text = "\n".join(rules)
    widths = {identifier: width(relation) for identifier, relation in part.relations.items()}
    for step, arguments in re.findall(rf"^`({STEP_PREFIX}\w+)`(\S+)", text, re.MULTILINE):
        widths[part.identifier(step)] = arguments.count(",") + 1
    lines = [
        f".decl {identifier}({', '.join(f'c{index}: number' for index in range(count))})"
        for identifier, count in widths.items()
    ]
    lines += (f".input {part.identifier(relation.full_name)}" for relation in part.inputs)
    outputs = (part.identifier(relation.full_name) for relation in part.outputs)
    lines += (f".output {identifier} .printsize {identifier}" for identifier in outputs)
    lines += _with_plans(re.sub("`([^`]+)`", lambda name: part.identifier(name[1]), text))
    return "\n".join(lines) + "\n"


def _with_plans(text: str) -> Iterator[str]:
    """Let the second atom of a pair lead when it has the new rows, else each round is a scan.

    Soufflé numbers the plans of a rule by its recursive atoms, and those depend on the slice.
    """
    lines = text.splitlines()
    atoms = [re.findall(r"(?<!!)\b([rs][\d_]+)\(", line) for line in lines]
    group = recursive_groups((names[0], names[1:]) for names in atoms)
    for line, names in zip(lines, atoms, strict=True):
        if not line.endswith(".plan"):
            yield line
        elif group[names[2]] == group[names[0]]:
            yield f"{line} {int(group[names[1]] == group[names[0]])}:(2,1)"
        else:
            yield line.removesuffix(".plan")


def write_inputs(part: Slice, facts: Facts, codec: Codec, folder: Path, bits: int) -> None:
    for relation in part.inputs:
        line = "\t".join(["%d"] * width(relation)) + "\n"
        text = codec.text(relation, facts.get(relation.full_name, ()), line, bits)
        (folder / f"{part.identifiers[relation.full_name]}.facts").write_text(text)
