"""Deletes one clause of the rules at a time, to show that some program goes wrong without it.

    @pytest.mark.parametrize("clause", clauses_of("obstacle", "unowned"), ids=label)
    def test_each_safety_rule_is_needed(clause):
        assert_needed(clause, WITNESSES[relation_of(clause)], goes_wrong)

A clause is one head of a rule with one alternative of its body, so each side of a `;` is deleted
on its own.
"""

from pathlib import Path

from tests.support import rules_of


def clauses_of(*relations):
    """The clauses of the variant `default` that derive these relations."""
    rules = rules_of("default")
    return [clause for relation in relations for clause in rules.clauses(relation)]


def relation_of(clause):
    return rules_of("default").by_full_name[clause.relation].name


def label(clause):
    """Such as `unowned-obstacles.dl:11`."""
    return f"{relation_of(clause)}-{Path(clause.file).name}:{clause.line}"


def first_to_fail(clause, witnesses, goes_wrong):
    """The name of the first witness that goes wrong without `clause`, or None.

    `witnesses` maps names to programs. `goes_wrong(program, rules)` optimises one under `rules` and
    runs it. It is true for a wrong value or an overwritten input, and must let other faults raise.
    """
    rules = rules_of("default")
    sabotaged = rules.without(clause)
    for name, program in witnesses.items():
        if goes_wrong(program, sabotaged):
            assert not goes_wrong(program, rules), f"{name} goes wrong under the whole rules too"
            return name
    return None


def assert_needed(clause, witnesses, goes_wrong):
    assert first_to_fail(clause, witnesses, goes_wrong), (
        f"none of {list(witnesses)} goes wrong without the clause of {label(clause)} that joins "
        f"{', '.join(clause.joined)}:\n{clause.text}"
    )
