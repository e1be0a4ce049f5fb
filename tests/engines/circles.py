"""Finds rule files that use, through others, a relation that they declare.

Usage: python -m tests.engines.circles [VARIANT]. It exits with 1 if there is a circle.
"""

import sys
from collections import defaultdict

from lastuse.analysis.datalog.slicing import recursive_groups
from lastuse.analysis.engines import load_rules


def circles(rules):
    """For each largest set of files that reach each other, the relations by (user, declarer).

    A file uses each relation that one of its rules reads or adds rows to.
    """
    used = defaultdict(set)
    for clause in rules.all_clauses:
        for name in (clause.relation, *clause.joined, *clause.consulted):
            relation = rules.by_full_name[name]
            if relation.file != clause.file:
                used[clause.file, relation.file].add(name.rpartition(".")[2])
    group = recursive_groups((user, [declarer]) for user, declarer in used)
    found = defaultdict(dict)
    for (user, declarer), names in sorted(used.items()):
        if group[user] == group[declarer]:
            found[group[user]][user, declarer] = sorted(names)
    return list(found.values())


def main(variant="default"):
    found = circles(load_rules(variant))
    for circle in found:
        print(f"A circle of {len({user for user, _ in circle})} files:")
        for (user, declarer), names in circle.items():
            print(f"  {user} uses {declarer}: {', '.join(names)}")
    return int(bool(found))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
