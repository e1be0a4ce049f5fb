"""What hoisting needs to know. A program without loops gets no rows."""

from lastuse.frontend.facts.loops import allocations, nest, places, tensors
from lastuse.frontend.facts.provider import Request, provides
from lastuse.ir.dialects.control import LOOPS


@provides(*nest.RELATIONS, *places.RELATIONS, *tensors.RELATIONS, *allocations.RELATIONS)
def _loops(request: Request) -> None:
    if any(op.name in LOOPS for op in request.program.ops):
        nests = nest.Nests(request.program)
        for topic in (nest, places, tensors, allocations):
            if not request.wanted.isdisjoint(topic.RELATIONS):
                topic.state(request, nests)


PROVIDERS = [_loops]
