"""The stable names of the first release, which mean ours in a user's file too.

This list never grows: a name that is added here breaks each file that has declared it.
"""

_STRUCTURE = "Access AccessMode Block Cause Device Index Name Op Value Variant analysis"
_PUBLIC = """
binding_access by_value_argument disjoint_slice elidable_copy empty_in_slice folded_result
hoist_obstacle hoistable in_place in_place_slice inlinable_capture kept_capture kept_copy last_user
lifted_allocation loop_invariant moved_buffer moved_read mutated_argument overwritten_input
reused_buffer stream_end stream_member
"""
_INPUTS = """
accepts_range access_address access_at_fixed_address access_cell access_location allocates_memory
apart arguments_are_distinct batch_barrier binding_store blank_tensor block_argument block_parent
block_region borrowed box box_axis boxed branch_edge buffer buffer_type call capture capture_form
carried_tensor carries carries_buffer cheap_producer choice closure closure_conduit closure_result
constant_op constant_size consuming_import convertible converts copies copies_from copies_to
copying_op could_overwrite counted cuts declared_access delivers depends_on device_tie device_work
donated duplicates entry_block escapes exposed extent external_function fills_slot fixed_global
fixed_lifetime fixed_memory fold_arity fold_input fold_output frees_memory fresh_resource function
function_name fuses_destination gathers generates global_copy hands_over harmless_trap
has_hidden_reach holds_constant host_role identity identity_if imports inflow inlining_limit
inserted_value last_nested_op last_op last_turn literal_value loads local_input local_producer loop
loop_argument_use loop_block loop_distant_capture loop_handle_use loop_may_not_end loop_need loop_op
loop_skippable loop_spine loop_test loop_unordered_block makes may_repeat may_trap
memref_call_result memref_leak memref_merge memref_parameter memref_passed memref_promised_distinct
memref_returned memref_source memref_view metadata_op metadata_range movable needs_buffer
needs_contiguous needs_dense next_access next_equal_op observable op_block op_line op_name opaque
open_closure_block operand operand_turn parallel_paste partial passes passes_handle pastes placed_on
private_parameter producer_count producer_input public_function pure pure_shell reads reads_global
reads_memory relocates replaces_all replaces_range resource_input result result_form
result_like_capture result_slot result_storage result_turn returns_to reused_resource same_elements
same_range scratch_op selects selects_region sequential shared_output shares_memory shifted_view
sized_after slice_destination slices slicing_op slot_argument sole_handle stays_on_tensors
storage_claim storage_copy storage_view stores successor tensor tensor_box_read tensor_box_write
tensor_given_up tensor_made tensor_passed tensor_used_whole tensor_viewed terminator terminator_part
tie tie_rival undefined unknown_region unmodelled unranked updates value_name variable_stand_in
views whole_store writes writes_global writes_memory
"""
_OVERRIDABLE = """
alias binding_user blind_to by_value_argument capture_class carried_access claim cloned_on_write
copied_load copied_slice dead_update discardable_binding disjoint_read expects_to_inherit
folded_slice follows_users foreign forwarded_read frozen_global harmless_read harmless_visitor held
hoist_floor hoist_guard hoist_tested hoist_wait in_place inherits inserted_copy kept_copy last_user
late_use_matters leak lease_conflict liftable may_want moved_read observed obstacle overwrites
pasted_cell read real_copy recut remade removed_copy round_trip spare_candidate survives
tensor_floor unchanged_in unfit_to_give untouched_result vacated writes_beside
"""

#: Types, the component and the instance, then relations by their full names.
RESERVED = frozenset(
    [
        *f"{_STRUCTURE} {_PUBLIC} {_INPUTS}".split(),
        *(f"analysis.{name}" for name in _OVERRIDABLE.split()),
    ]
)
