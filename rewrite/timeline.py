"""Hands one timepoint from each execution region to the next."""

from collections.abc import Container

from lastuse.analysis.solver import Solution
from lastuse.ir.attributes import array_text
from lastuse.ir.builder import Builder, set_segments
from lastuse.ir.core import Block, Operation, Region, Value
from lastuse.ir.dialects import control, func
from lastuse.ir.symbols import SymbolTables
from lastuse.ir.syntax import quote, split_list
from lastuse.ir.types import parse_type, signature_text
from lastuse.rewrite.edges import set_edge_operands

RELATIONS = ("timed_function", "takes_timeline", "timed_op", "timed_signal", "hands_on_timeline")
TIMEPOINT = parse_type("!stream.timepoint")


def thread_timeline(solution: Solution) -> None:
    """Call it once the regions are formed."""
    callees = set(solution.members("takes_timeline"))
    timed = {*solution.members("timed_op"), *solution.members("timed_signal")}
    stateful = solution.members("hands_on_timeline")
    variable = _declare_variable(stateful[0], solution.program.symbols) if stateful else {}
    for function in solution.members("timed_function"):
        at = Builder.at_start(function.body)
        if function in callees:
            _extend_signature(function)
            start = function.body.add_argument(TIMEPOINT)
        elif function in stateful:
            start = at.create("util.global.load", [], [TIMEPOINT], variable).result
        else:
            start = at.create("stream.timepoint.immediate", [], [TIMEPOINT]).result
        ends = _thread_region(function.regions[0], start, timed, gives=function in callees)
        for leaving, latest in ends.items() if function in stateful else ():
            Builder.before(leaving).create("util.global.store", [latest], [], variable)


def _declare_variable(function: Operation, symbols: SymbolTables) -> dict[str, str]:
    """Returns the properties of a load or store of it."""
    name = "timeline"
    while name in symbols.members(function.block.parent_op):
        name += "_"
    properties = {
        "initial_value": f"#stream.timepoint<immediate> : {TIMEPOINT}",
        "is_mutable": "unit",
        "sym_name": quote(name),
        "sym_visibility": '"private"',
        "type": TIMEPOINT.text,
    }
    Builder.at_start(function.block).create("util.global", [], [], properties)
    return {"global": f"@{name}"}


def join(at: Builder, timepoints: list[Value]) -> Value:
    distinct = list(dict.fromkeys(timepoints))
    if len(distinct) == 1:
        return distinct[0]
    return at.create("stream.timepoint.join", distinct, [TIMEPOINT]).result


def _thread_region(
    region: Region, start: Value, timed: Container[Operation], *, gives: bool
) -> dict[Operation, Value]:
    """Returns the timepoint at each way out. With `gives`, it is passed on as the last operand."""
    ends = {}
    passed = {block.terminator: _passed_on(block.terminator) for block in region.blocks}
    starts = [start, *(block.add_argument(TIMEPOINT) for block in region.blocks[1:])]
    for block, latest in zip(region.blocks, starts, strict=True):
        latest, leaving = _thread_block(block, latest, timed), block.terminator
        if not leaving.successors:
            ends[leaving] = latest
        if leaving.name == "cf.br" or (gives and not leaving.successors):
            leaving.set_operands([*leaving.operands, latest])
        elif leaving.successors:
            set_edge_operands(leaving, [[*group, latest] for group in passed[leaving]])
    return ends


def _passed_on(terminator: Operation) -> list[list[Value]]:
    transfers = (transfer for _, transfer in control.branch_transfers(terminator))
    return [terminator.operands[start : start + len(targets)] for start, targets in transfers]


def _thread_block(block: Block, latest: Value, timed: Container[Operation]) -> Value:
    for op in block:
        if op.name == "stream.async.execute":
            *groups, awaited = op.segments()
            set_segments(op, [*groups, [join(Builder.before(op), [*awaited, latest])]])
            latest = op.results[-1]
        elif op not in timed:
            continue
        elif op.name in func.CALLS or op.regions:
            latest = _thread_op(op, latest, timed)
        else:
            op.set_operand(0, join(Builder.before(op), [op.operands[0], latest]))
    return latest


def _thread_op(op: Operation, latest: Value, timed: Container[Operation]) -> Value:
    if op.name in control.CHOICES:
        for region in op.regions:
            if not region.blocks:
                Builder.at_end(region.add_block()).create(op.body.terminator.name)
            _thread_region(region, latest, timed, gives=True)
        return op.add_result(TIMEPOINT)
    op.set_operands([*op.operands, latest])
    if sizes := op.attr("operandSegmentSizes"):
        op.set_attr("operandSegmentSizes", array_text([*sizes[:-1], sizes[-1] + 1], "i32"))
    for region in op.regions:
        _thread_region(region, region.blocks[0].add_argument(TIMEPOINT), timed, gives=True)
    _extend_lists(op)
    return op.add_result(TIMEPOINT)


def _extend_signature(function: Operation) -> None:
    old = function.attr("function_type")
    function.set_attr(
        "function_type", signature_text([*old.inputs, TIMEPOINT], [*old.results, TIMEPOINT])
    )
    _extend_lists(function)


def _extend_lists(op: Operation) -> None:
    """The attributes that have an entry for each argument or result."""
    for name, blank in (("arg_attrs", "{}"), ("res_attrs", "{}"), ("tied_operands", "-1 : index")):
        if (stated := op.attr_text(name)) and (listed := split_list(stated[1:-1])):
            op.set_attr(name, f"[{', '.join([*listed, blank])}]")
