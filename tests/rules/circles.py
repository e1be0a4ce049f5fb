"""Finds rule files that use, through others, a relation that they declare.

Usage: python -m tests.rules.circles [VARIANT]. It exits with 1 if there is a circle.
"""

import re
import sys
from collections import defaultdict

from lastuse.datalog.engines import load_rules
from lastuse.datalog.load import RULES_DIRECTORY
from lastuse.datalog.slicing import recursive_groups

#: No question changes the answer to another, so a later file may ask.
QUESTIONS = {"analysis.probe.asked"}


def instance_files():
    """The file that creates each instance of a component, such as `storage`."""
    return {
        name: f"rules/{path.relative_to(RULES_DIRECTORY)}"
        for path in RULES_DIRECTORY.rglob("*.dl")
        for name in re.findall(r"(?m)^ +\.init (\w+)", path.read_text())
    }


def uses(rules):
    """The relations by (user, provider), both of them files.

    A file uses each relation that its rules read or add rows to. It is provided by the file that
    declares it and, for a reader, by all that add rows. An instance of a component counts as part
    of the file that creates it.
    """
    creators = instance_files()

    def home(name, file):
        path = name.split(".")
        if len(path) > 2 and file in templates and path[1] in creators:
            return creators[path[1]]
        return file

    declared = rules.by_full_name.values()
    templates = {each.file for each in declared if each.full_name.count(".") > 1}
    writers = defaultdict(set)
    for clause in rules.all_clauses:
        if clause.relation not in QUESTIONS:
            writers[clause.relation].add(home(clause.relation, clause.file))
    used = defaultdict(set)
    for clause in rules.all_clauses:
        user = home(clause.relation, clause.file)
        read = (*clause.joined, *clause.consulted)
        for name in (clause.relation, *read):
            declarer = home(name, rules.by_full_name[name].file)
            for provider in {declarer, *(writers[name] if name in read else ())} - {user}:
                used[user, provider].add(name.rpartition(".")[2])
    return used


def circles(rules):
    """For each largest set of files that reach each other, their part of `uses`."""
    used = uses(rules)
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
