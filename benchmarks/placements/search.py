"""Which sets of sites give the reference result on every path, if just those sites copy."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from benchmarks.placements.traces import Name, Site, Trace

Placement = frozenset[Site]
#: The copies that are executed on each path.
Costs = tuple[int, ...]


def culprits(trace: Trace, copying: Placement) -> set[Site] | None:
    """None if each read sees its own value and nothing borrowed is written.

    Otherwise the sites through which storage came to be shared with the write that did the harm.
    A placement that holds `copying` can only be right if it also holds one of these.
    """
    events = trace.events
    storage: dict[Name, Name] = {}
    # For each storage, its latest write. For each name, the latest write that it should show.
    latest: dict[Name, Name] = {}
    expected: dict[Name, Name] = {}
    # For a name that was made from damaged storage: the damaged name, and the write that did it.
    spoilt: dict[Name, tuple[Name, Name]] = {}

    def damage(name: Name) -> tuple[Name, Name] | None:
        write = latest[storage[name]]
        return spoilt.get(name) or (None if write == expected[name] else (name, write))

    for name, (kind, source, site) in enumerate(events):
        if kind == "read":
            if found := damage(source):
                return _sites_between(trace, *found)
            continue
        if kind in ("new", "borrow", "copy") or site in copying:
            storage[name] = latest[name] = expected[name] = name
            found = damage(source) if source >= 0 else None
        else:
            storage[name], expected[name] = storage[source], expected[source]
            found = damage(source) if kind == "write" else spoilt.get(source)
            if kind == "write":
                if events[storage[name]].kind == "borrow":
                    return _sites_between(trace, storage[name], name)
                latest[storage[name]] = expected[name] = name
        if found:
            spoilt[name] = found
    return None


def _sites_between(trace: Trace, first: Name, second: Name) -> set[Site]:
    """Names form a tree, in which each is younger than its source."""
    sites = set()
    while first != second:
        first, second = min(first, second), max(first, second)
        _, second, site = trace.events[second]
        sites.add(site)
    return sites - {None}


class Search:
    """Tries, for each wrong placement, every site that could mend it. So it misses no right one."""

    def __init__(self, traces: Sequence[Trace]) -> None:
        self.traces = traces
        self._runs = [Counter(event.site for event in trace.events) for trace in traces]

    def costs(self, placement: Placement) -> Costs:
        return tuple(sum(runs[site] for site in placement) for runs in self._runs)

    def mean(self, costs: Costs) -> float:
        return round(sum(t.chance * cost for t, cost in zip(self.traces, costs, strict=True)), 9)

    def blame(self, placement: Placement) -> set[Site] | None:
        found = (culprits(trace, placement) for trace in self.traces)
        return next((sites for sites in found if sites is not None), None)

    def right_placements(self, affordable: Callable[[Costs], bool]) -> Iterator[Placement]:
        """Those that are `affordable`, which must hold of a placement's subsets if it holds of it.

        Each that has no needless site is among them.
        """
        pending, seen = [Placement()], set()
        while pending:
            placement = pending.pop()
            if placement in seen or not affordable(self.costs(placement)):
                continue
            seen.add(placement)
            sites = self.blame(placement)
            if sites is None:
                yield placement
            else:
                pending += [placement | {site} for site in sites]

    def better_than(self, costs: Costs) -> Placement | None:
        """A right placement with fewer copies on some path, and more on none."""

        def dominates(other: Costs) -> bool:
            return other != costs and all(a <= b for a, b in zip(other, costs, strict=True))

        return next(self.right_placements(dominates), None)

    def cheaper_than(self, costs: Costs) -> Placement | None:
        """A right placement with fewer copies on average."""
        limit = self.mean(costs)
        return next(self.right_placements(lambda other: self.mean(other) < limit), None)
