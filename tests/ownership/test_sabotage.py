"""Without any one clause that derives an obstacle, a named program goes wrong."""

import pytest

from tests.ownership.harness import PROGRAMS, Difference, executed_copies
from tests.sabotage import assert_needed, clauses_of, label, relation_of
from tests.support import count_ops, optimized

#: For each relation, programs of which one goes wrong without each of its clauses.
WITNESSES = {
    "obstacle": """
        read_after_the_write input_is_borrowed exported_buffer_is_not_written
        stored_buffer_is_not_written select_is_a_live_name select_is_exported long_chain_of_names
        no_store_follows global_shares_a_constant copy_between_overlapping_ranges
        op_writes_one_buffer_twice one_buffer_for_two_written_parameters one_buffer_carried_twice
        stored_buffer_outlives_the_next_update one_buffer_in_two_updated_globals
        one_buffer_in_an_updated_global_and_another caller_may_change_a_stored_input
        loaded_buffer_is_stored_twice""",
    # Who needs a buffer later.
    "survives": "read_after_the_write only_the_shared_successor_copies branch_inside_a_region",
    "storage.needed_after": """
        read_after_the_write loop_reads_its_initial_value read_after_the_branch
        read_in_a_later_block""",
    "storage.outlives_region": """
        outer_buffer_is_copied_in_each_iteration recursion_keeps_its_argument
        read_in_a_block_after_the_branch read_after_the_branch""",
    "probe.live": """
        lender_is_read_by_the_write select_is_a_live_name lender_is_read_in_a_later_block
        loop_reads_another_name_of_its_initial_value lender_is_read_in_the_next_iteration""",
    "observed": """
        read_through_two_edges_and_a_call one_of_two_callers_keeps_its_argument result_is_only_stored
        public_function_has_unseen_readers exposed_function_has_unseen_readers
        uncalled_function_is_taken_to_have_readers""",
    "reads_own_target": "copy_between_overlapping_ranges",
    # Who owns it.
    "unowned": "input_is_borrowed one_buffer_for_two_parameters callee_returns_a_constant",
    "foreign": """
        constant_is_not_written input_is_borrowed exposed_function_has_unseen_callers
        parameter_is_not_copied_before_its_wait""",
    "lent_by_caller": "caller_may_change_a_stored_input",
    "lent_handle": "input_is_borrowed handle_is_borrowed_in_a_callee",
    "reachable_twice": "handle_is_consumed_twice exposed_function_has_unseen_handles",
    # What other names it has.
    "escaped": "exported_buffer_is_not_written unknown_region_keeps_what_it_captures",
    "stored": "stored_buffer_is_not_written",
    "held": "select_is_a_live_name",
    "leak": """
        select_is_exported callee_keeps_its_argument_in_a_global unknown_region_keeps_another_name""",
    "leaked": "select_is_exported callee_keeps_its_argument_in_a_global",
    "untraced": "long_chain_of_names",
    "needed_elsewhere": """
        lender_is_a_constant lender_is_a_global lender_is_a_lent_parameter lender_is_a_lent_result
        lender_is_exported lender_goes_to_an_updated_global far_lender_is_still_read""",
    "outlived": "sibling_is_still_read",
    "aliases.unbounded": """
        one_of_many_siblings_is_still_read far_lender_is_still_read far_cousin_is_still_read""",
    "tainted": """
        unknown_op_may_write_through_an_edge unknown_op_may_write_a_lender
        unknown_op_may_write_a_global""",
    # Globals.
    "global_still_holds": "no_store_follows",
    "stored_again": """
        store_puts_the_loaded_buffer_back store_in_a_loop_puts_the_loaded_buffer_back""",
    "loaded_meanwhile": "callee_loads_before_the_store",
    "may_load": "callee_loads_before_the_store declared_function_may_load_a_global",
    "may_overwrite": "callee_overwrites_a_loaded_buffer declared_function_may_overwrite_a_global",
    "unreplaced": """
        store_in_one_successor load_on_one_branch_before_its_store store_on_one_of_two_branches
        load_in_a_later_successor""",
    "overwritten_under": "earlier_load_is_still_read callee_overwrites_a_loaded_buffer",
    "unshareable": """
        earlier_load_is_still_read loaded_buffer_is_exported other_name_of_a_load_is_exported
        loaded_buffer_is_returned other_name_of_a_load_is_returned long_chain_from_a_load""",
    # Slices.
    "whole_user": "slice_is_written",
    "source_overwritten": """
        source_of_a_slice_is_written source_of_a_slice_is_written_under_another_name
        borrower_overwrites_the_source_of_a_slice source_of_a_slice_is_a_global
        unknown_op_may_write_the_source_of_a_slice""",
}


def is_for_stream_safety(clause):
    """One clause serves only `no-inplace`, one only tensors, and one only names a better cause."""
    others = {
        ("obstacle", ("writes",)),
        ("observed", ("analysis.received",)),
        ("foreign", ("loads", "analysis.frozen_global")),
    }
    return (relation_of(clause), clause.joined) not in others and "/ownership/" in clause.file


def goes_wrong(program, rules):
    module = optimized(program.text, rules=rules)
    if not program.runs:
        return count_ops(module, "stream.async.clone", "stream.async.slice") < len(program.causes)
    try:
        executed_copies(program.text, module)
    except Difference:
        return True
    return False


@pytest.mark.sampled(16)
@pytest.mark.parametrize(
    "clause", [*filter(is_for_stream_safety, clauses_of(*WITNESSES))], ids=label
)
def test_each_clause_is_needed(clause):
    names = WITNESSES[relation_of(clause)].split()
    assert_needed(clause, {name: PROGRAMS[name] for name in names}, goes_wrong)
