"""Which ops a device runs, which only rename a buffer, and what each op uses from its block."""

from lastuse.frontend.facts.provider import Request, provides
from lastuse.ir.core import Block, Operation
from lastuse.ir.dialects import stream, streamable
from lastuse.ir.dialects.effects import Effect, effects_of
from lastuse.ir.ops import record_of


@provides("device_work", "device_tie", "only_allocates")
def _work(request: Request) -> None:
    rows, affinities = request.rows, streamable.Affinities()
    queues: dict[str | None, int] = {}
    for op in request.program.ops:
        if streamable.is_work(op) and op.block.parent_op.name not in stream.REGIONS:
            rows["device_work"].append((op.id, queues.setdefault(affinities.of(op), len(queues))))
            if op.name in (stream.ALLOCA, "stream.async.constant"):
                rows["only_allocates"].append((op.id,))
            rows["device_tie"] += [
                (op.id, op.operands[operand].id, op.results[result].id)
                for result, operand in stream.ties(op).items()
            ]


@provides("metadata_op", "metadata_range", "batch_barrier", "host_role", "waits_for_timepoint")
def _host_ops(request: Request) -> None:
    rows = request.rows
    for op in request.program.ops:
        if op.name in streamable.METADATA:
            rows["metadata_op"].append((op.id, op.operands[0].id, op.result.id))
            if op.name == stream.SUBVIEW:
                rows["metadata_range"].append((op.id,))
            elif op.name == streamable.BARRIER:
                rows["batch_barrier"].append((op.id,))
        elif role := record_of(op).host_role:
            rows["host_role"].append((op.id, role))
            if op.operands and op.operands[0].type.text == "!stream.timepoint":
                rows["waits_for_timepoint"].append((op.id,))


@provides("local_input", "local_producer", "producer_count")
def _local_inputs(request: Request) -> None:
    ops = request.program.ops
    constants = {op for op in ops if not op.operands and effects_of(op) & Effect.CONSTANT}
    rows: dict[tuple[int, int, int], None] = {}
    # Ops come in the order of the text, so the latest op of a block holds the current one, unless
    # the block is over. Then it is the terminator.
    latest: dict[Block | None, Operation] = {}
    for op in ops:
        latest[op.parent] = op
        for value in op.operands:
            producer = value.owner
            if isinstance(producer, Operation) and producer not in constants:
                user = latest.get(producer.parent) or producer.block.terminator
                rows[user.id, value.id, producer.id] = None
    request.rows["local_input"] += rows

    blocks = {op.parent for op in ops if streamable.is_work(op)}
    producers: dict[int, dict[int, int]] = {op.id: {} for op in ops if op.parent in blocks}
    for user_id, _, producer_id in rows:
        if (steps := producers.get(user_id)) is not None:
            steps.setdefault(producer_id, len(steps))
    for user_id, steps in producers.items():
        request.rows["producer_count"].append((user_id, len(steps)))
        request.rows["local_producer"] += [(user_id, step, each) for each, step in steps.items()]


PROVIDERS = [_work, _host_ops, _local_inputs]
