"""Walks the program, definitions before uses, and turns each op on tensors into ops on memrefs."""

from lastuse.ir.builder import Builder
from lastuse.ir.core import Block, Operation
from lastuse.ir.dialects.func import EXECUTABLES
from lastuse.ir.symbols import SYMBOL_TABLES
from lastuse.rewrite.bufferize import ops
from lastuse.rewrite.bufferize.branches import blocks_in_order
from lastuse.rewrite.bufferize.buffers import Buffers
from lastuse.rewrite.bufferize.control import Edges
from lastuse.rewrite.bufferize.plan import Plan


def lower(plan: Plan) -> None:
    _Lowering(plan).run()


class _Lowering:
    def __init__(self, plan: Plan) -> None:
        self.plan, self.buffers = plan, Buffers(plan)
        self.edges = Edges(self.buffers)
        tensors = self.buffers.tensors
        self.pending = plan.convertible | {user for value in tensors for user, _ in value.uses}
        self.pending.update(
            value.producer for value in plan.program.defined if value in tensors if value.producer
        )
        self.pending.update(op for op in plan.program.ops if op.name == "scf.forall.in_parallel")
        self.pending.update(
            block.parent_op
            for block in plan.program.blocks
            if block.parent_op.name == "scf.while"
            and not tensors.keys().isdisjoint(block.arguments)
        )
        #: Their results stay in use until every op has been lowered.
        self.replaced: list[Operation] = []

    def run(self) -> None:
        owners = [self.plan.program.module.root]
        for owner in owners:
            for region in owner.regions:
                blocks = blocks_in_order(region)
                for block in {b.terminator.successors[0]: None for b in blocks if _ends_in_jump(b)}:
                    self.edges.enter(block)
                for block in blocks:
                    given = [op for op in block if op.id >= 0]
                    owners += [op for op in given if op.regions and op.name not in EXECUTABLES]
                    self._block(block, given)
        self.edges.finish()
        for op in reversed(self.replaced):
            if op.name != "arith.constant" or not op.result.uses:
                op.erase()

    def _block(self, block: Block, given: list[Operation]) -> None:
        plan, buffers = self.plan, self.buffers
        for cell in plan.freed_before.get(block, ()):
            buffers.free(Builder.before(given[0]), cell)
        for op, following in zip(given, [*given[1:], None], strict=False):
            for link in plan.renewed_before.get(op, ()):
                buffers.bind(link.result, buffers.operand(link, 1, Builder.before(op, link)))
            if op in self.pending:
                self._op(op)
            is_terminator = following is None and block.parent_op.name not in SYMBOL_TABLES
            for cell in plan.freed_after.get(op, ()):
                buffers.free(Builder(block, op if is_terminator else following, op), cell)

    def _op(self, op: Operation) -> None:
        if op in self.plan.stays_on_tensors:
            ops.on_tensors(self.buffers, op)
        elif op.name in self.edges.lowerings:
            self.edges.lowerings[op.name](op)
        elif ops.LOWERINGS.get(op.name, ops.on_memrefs)(self.buffers, op):
            self.replaced.append(op)


def _ends_in_jump(block: Block) -> bool:
    return block.last is not None and block.last.name == "cf.br"
