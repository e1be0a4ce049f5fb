"""The buffer of each tensor: finds it, allocates it, fills it and frees it, as the plan says."""

from lastuse.ir.builder import Builder, clone
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import linalg, tensor
from lastuse.ir.dialects.extents import Extent, Extents
from lastuse.ir.dialects.memref import any_layout, memory_space, memref_type, stated_layout
from lastuse.ir.types import BOOL, INDEX, shaped_type
from lastuse.rewrite import views
from lastuse.rewrite.bufferize.constants import Constants
from lastuse.rewrite.bufferize.plan import Plan, Site


class Buffers:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        #: The type that each tensor had. Lowering turns some of them into memrefs in place.
        self.tensors = {v: v.type for v in plan.program.values if tensor.has_memref(v.type)}
        self.extents = Extents(plan.program.ops)
        #: For a cell that only a run can tell about, whether it owns its storage.
        self.flags: dict[Value, Value] = {}
        self._buffers: dict[Value, Value] = {}
        self._allocations: dict[Value, Value] = {}
        self._renewals: dict[Site, Value] = {}
        self._constants = Constants(plan.program.symbols)

    def bind(self, value: Value, buffer: Value) -> None:
        self._buffers[value] = buffer

    def of(self, value: Value) -> Value:
        """The buffer of a tensor. A constant, or what an unknown op gives, gets one when asked."""
        if value not in self._buffers:
            if value.type.kind == "memref":
                return value
            op = value.producer
            if op is not None and op.name == "arith.constant":
                self._buffers[value] = self._constants.buffer(op)
            else:
                at = Builder.after(op) if op else Builder.at_start(value.block)
                type = memref_type(value.type, any_layout(value.type))
                read = at.create(tensor.TO_BUFFER, [value], [type], {"read_only": "unit"})
                self._buffers[value] = read.result
        return self._buffers[value]

    def operand(self, op: Operation, index: int, at: Builder | None = None) -> Value:
        """The buffer for operand `index` of `op`. A new one is made `at`, or before `op`."""
        plan, site, value = self.plan, (op, index), op.operands[index]
        if site not in plan.renewed:
            return self.of(plan.recycled_input.get(site, value))
        if site not in self._renewals:
            # A mask has room for one op only.
            place = op.block.parent_op if op.block.parent_op.name == "vector.mask" else op
            self._renewals[site] = self._renew(at or Builder.before(place), site, value)
            if site in plan.temporary:
                _free(Builder.after(place), self._renewals[site])
        return self._renewals[site]

    def _renew(self, at: Builder, site: Site, value: Value) -> Value:
        cell = self.plan.renewed_as.get(site)
        space = self.space(cell, value)
        if site in self.plan.copied:
            return self.duplicate(at, cell, value, self.of(value), space)
        buffer = self.new(at, cell, value, space)
        if maker := self.plan.refilled.get(site):
            _refill(at, maker, buffer)
        return buffer

    def space(self, cell: Value | None, source: Value) -> tuple[str, ...]:
        """The memory space of new storage for `cell` that stands in for that of `source`."""
        is_fixed = cell in self.plan.fixed_memory and source not in self.plan.absent
        return memory_space(self.of(source).type) if is_fixed else ()

    def duplicate(
        self,
        at: Builder,
        cell: Value | None,
        like: Value,
        source: Value,
        space: tuple[str, ...] = (),
    ) -> Value:
        """Storage for `cell`, with the contents of the buffer `source`."""
        if not like.type.ranked:
            return at.create("bufferization.clone", [source], [source.type]).result
        buffer = self.new(at, cell, like, space)
        at.create("memref.copy", [source, buffer])
        return buffer

    def new(
        self, at: Builder, cell: Value | None, like: Value, space: tuple[str, ...] = ()
    ) -> Value:
        """Storage for `cell`, with the extents of the tensor `like`."""
        plan, type = self.plan, memref_type(like.type, None, space)
        if cell in plan.placement:
            boxer, host = plan.placement[cell]
            piece = boxer.result if boxer.name == tensor.CUT else boxer.operands[0]
            part = views.subview(at, self.of(host), boxer, piece.type)
            return views.shaped_like(at, part, type)
        if cell in plan.output_of:
            return views.shaped_like(at, plan.output_of[cell], type)
        if cell in plan.reused:
            return views.reinterpreted(at, self.of(plan.reused[cell]), type)
        loop = plan.lifted.get(cell) if cell else None
        at = Builder.before(loop, at.like) if loop else at
        pairs = zip(self.extents.of(like), type.shape, strict=True)
        sizes = [self.index(at, extent) for extent, stated in pairs if stated is None]
        buffer = at.create_segmented("memref.alloc", [sizes, []], [type]).result
        if loop:
            _free(Builder.after(loop, at.like), buffer)
        elif cell:
            self._allocations[cell] = buffer
        return buffer

    def index(self, at: Builder, extent: Extent) -> Value:
        if isinstance(extent, tuple):
            operands = [self.of(extent[0]), at.integer(extent[1])]
            return at.create("memref.dim", operands, [INDEX]).result
        return at.integer(extent) if isinstance(extent, int) else extent

    def ownership(self, at: Builder, site: Site) -> Value:
        """Whether ownership goes along the edge at `site`."""
        cell = self.plan.moved_ownership.get(site)
        if cell in self.plan.flagged:
            return self.flags[cell]
        return at.integer(cell is not None or site in self.plan.gives_new, BOOL)

    def free(self, at: Builder, cell: Value) -> None:
        if cell in self.plan.flagged:
            test = at.create("scf.if", [self.flags[cell]])
            body = test.add_region().add_block()
            test.add_region()
            at = Builder.before(Builder.at_end(body).create("scf.yield"))
        _free(at, self._allocations.get(cell) or self.of(cell))


def _free(at: Builder, buffer: Value) -> None:
    type = buffer.type
    if stated_layout(type) and type.inner:
        base = shaped_type("memref", (), type.inner, *memory_space(type))
        types = [base, *[INDEX] * (1 + 2 * len(type.shape))]
        buffer = at.create("memref.extract_strided_metadata", [buffer], types).results[0]
    at.create("memref.dealloc", [buffer])


def _refill(at: Builder, maker: Operation, buffer: Value) -> None:
    if maker.name == linalg.FILL:
        at.insert(clone(maker)).set_operand(1, buffer)
        return
    element = buffer.type.element
    literal = maker.attr("value").literal
    text = literal if literal in ("true", "false") else f"{literal} : {element}"
    linalg.create_fill(
        at, at.create("arith.constant", (), [element], {"value": text}).result, buffer
    )
