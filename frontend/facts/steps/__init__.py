"""The program as the checker sees it. `rules/check/steps.dl` says what each relation means."""

from lastuse.frontend.facts.provider import Request, provides
from lastuse.frontend.facts.steps.control import program_graph
from lastuse.frontend.facts.steps.graph import RELATIONS


@provides(*RELATIONS)
def _steps(request: Request) -> None:
    request.rows.update(program_graph(request.program, request.settings).rows)


PROVIDERS = [_steps]
