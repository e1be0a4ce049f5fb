"""Without any one clause of these rules, some program computes a wrong value, traps or leaks."""

import pytest

from lastuse.support.errors import LastuseError
from tests.bufferize.running import fault_of
from tests.bufferize.shorthand import PROGRAMS
from tests.sabotage import assert_needed, clauses_of, label, relation_of
from tests.support import optimized, printed

#: For each relation, the programs of which one goes wrong without each of its clauses.
WITNESSES = {
    "shared_cut": "parallel_loop_swaps_two_outputs",
    "repeating_cut": "slice_with_a_stride_of_zero_is_changed",
    "travelling": "parallel_loop_swaps_views_of_two_outputs parallel_loop_swaps_selected_outputs",
    "slice_is_read": "parallel_loop_swaps_two_outputs whole_slice_of_a_constant",
    "uses_across_blocks": "slice_read_on_the_branch_that_does_not_write",
    "read_out_of_step": "input_that_is_also_read_transposed",
    "gappy": "changed_columns_collapsed",
    "scattered": "slice_returned shared_output_with_strides_is_collapsed rows_collapsed_and_returned",
    "relaid": "slice_returned changed_columns_collapsed",
    "visitor": """box_read_while_its_slice_is_changed box_copied_while_its_slice_is_changed
        paste_into_new_storage_overlaps_a_piece""",
    "lease_conflict": "box_read_while_its_slice_is_changed box_read_through_a_select",
    "copying_visitor": "other_box_is_written_in_a_copy_while_a_slice_is_changed",
    "placed_with": """copy_for_a_loop_is_pasted_and_collapsed
        result_over_a_dying_slice_is_collapsed""",
    "shifted_version": "box_of_a_view_is_no_box_of_its_source",
    "pasted_into": "inner_piece_is_written_before_the_outer_box_is_read",
    "early_cell": "piece_of_a_piece",
    "flows_out": "recursive_update",
    "brought_twice": "one_buffer_goes_to_a_call_twice callee_gets_a_tensor_and_its_memref",
    "loans.borrower": """callee_lends_its_argument_through_two_choices lender_outlives_its_borrowers
        long_loan_ends_in_a_callee_that_gives_it_twice""",
    "stranded": """borrower_leaves_the_region_of_its_lender loan_passes_through_many_selects
        lent_on_one_branch_and_given_away_on_the_other""",
    "may_lack": """callee_gives_its_argument_or_a_new_buffer
        branches_loop_with_a_new_buffer_each_time""",
    "passed_on": "scratch_becomes_the_next_state",
}


def goes_wrong(text, rules):
    module = optimized(text, ["bufferize"], rules=rules)
    try:
        printed(module)
    except LastuseError:
        return True
    return fault_of(module, text) is not None


@pytest.mark.sampled(16)
@pytest.mark.parametrize("clause", clauses_of(*WITNESSES), ids=label)
def test_each_safety_rule_is_needed(clause):
    names = WITNESSES[relation_of(clause)].split()
    assert_needed(clause, {name: PROGRAMS[name].text for name in names}, goes_wrong)
