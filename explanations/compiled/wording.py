"""The sentences for the causes of a model's copies, in the words of JAX and PyTorch.

`value` is what is copied, `blamed` is what the op to blame calls it, and `where` is the place of
that op, such as "on line 7". A cause that is not here has the words that it has for IR.
"""

from lastuse.explanations.passes.wording import Wording

_OLD_CONTENTS = "the old contents are needed here"
_READ_FIRST = "let that use take the updated array, or a small part that is cut before the update"

MODEL = {
    "borrowed_argument": Wording(
        "{blamed} belongs to the caller, who may use it after the call, so it is not overwritten",
        "",
    ),
    "later_use": Wording(
        "the old contents of {value} are still needed {where}", _OLD_CONTENTS, _READ_FIRST
    ),
    "live_alias": Wording(
        "{blamed} may be the same storage as {value}, and is still needed {where}",
        _OLD_CONTENTS,
        _READ_FIRST,
    ),
    "escapes": Wording(
        "{blamed} is also handed out as it was, {where}",
        "it is handed out here",
        "return only the updated array",
    ),
    "loop": Wording(
        "{blamed} comes from outside the loop {where}, and the next iteration needs it as it was",
        "each iteration needs it as it was",
        "make it part of the loop's carry, if the iterations should see each other's updates",
    ),
    "same_op": Wording(
        "the operation {where} is given {value} more than once, and overwrites one of them",
        "it is given more than once here",
    ),
    "constant": Wording(
        "{blamed} is part of the module, and is never overwritten",
        "",
        "pass it as an argument and donate that, or make it a buffer that is updated in place",
    ),
    "stored": Wording(
        "{blamed} is also kept as state of the module, which needs it unchanged",
        "it is kept here",
        "keep only the updated array",
    ),
    "global_not_replaced": Wording(
        "the module keeps {blamed} as it was, for later reads or calls",
        "",
        "update the buffer in place, if later calls should see the change",
    ),
    "saved": Wording(
        "a result is written into {value}, and its old contents are still needed {where}",
        _OLD_CONTENTS,
        "do not return or keep the old contents of an argument that is donated or updated in place",
    ),
    "unsure_delivery": Wording(
        "a result must end up in {value}, and a branch or loop decides whether it is there "
        "already, so the function works on a copy",
        "",
        "do not donate it, or let every branch and iteration update it",
    ),
    "lifetime": Wording(
        "IREE allocates constants, state and the caller's arrays apart, and {value} goes from one "
        "of these to another",
        "",
        "do not return state or constants, nor keep an argument as state, unless you need both",
    ),
    "slice_needed_whole": Wording(
        "a part of {value} is needed as an array of its own {where}",
        "this needs an array of its own",
    ),
    "source_overwritten": Wording(
        "a part of {value} is still needed when the whole is overwritten, {where}",
        "the whole is overwritten here",
    ),
    "slice_conflict": Wording(
        "a part of {blamed} is changed and put back, and what lies there is still used {where}",
        "the part may be used here",
    ),
    # Why the source of an update is not computed where the update puts it.
    "old_contents_used": Wording(
        "{value} cannot be computed where it goes, since what lies there is still used {where}",
        "what lies in the destination is used here",
    ),
    "target_comes_later": Wording(
        "{value} is computed before its destination or its offset is ready, {where}",
        "the destination has to wait for this",
    ),
    "source_shared": Wording(
        "{value} is also used {where}, so it is computed into storage of its own and then moved",
        "it is also used here",
    ),
    "made_elsewhere": Wording(
        "{value} is computed on the other side of the border of a loop or branch, and then moved",
        "it is computed here",
    ),
    "reads_destination": Wording(
        "{value} is computed from the array that it goes into, so its kernel cannot write it there",
        "this reads the destination",
    ),
    "input_overwritten": Wording(
        "{value} cannot wait to be computed where it goes: what it needs is overwritten {where}",
        "what it needs is overwritten here",
    ),
    "source_exists": Wording(
        "the model puts {value} into another array, and no kernel that computes it can write there",
        "",
    ),
    # No rule gives the rest.
    "pasted_by_kernel": Wording(
        "the model puts {value} into a larger array, and IREE does that with a kernel that only "
        "copies",
        "",
    ),
    "cut_by_kernel": Wording(
        "the model takes a part of {value}, and IREE does that with a kernel that only copies", ""
    ),
    "plain_form": Wording(
        "`compile` has fallen back to a form in which {value} is not computed where it goes", ""
    ),
    "read_back": Wording(
        "the host needs {value}, as an index, a size or a condition, and waits for it", ""
    ),
    "upload": Wording("the host has computed {value}, and the device needs it", ""),
    "unexplained": Wording(
        "the compiled module makes this copy, and none of lastuse's passes has recorded why", ""
    ),
}

#: In place of `slice_needed_whole`, where the op to blame is one that IREE has added.
PART_RETURNED = Wording("a part of {value} is returned, and a result is an array of its own", "")
PART_LEAVES = Wording("a part of {value} has to be an array of its own", "")

#: Stands under the op that a copy is made for, by the role of that op or else by the cause.
ROLES = {
    "write": "this updates a copy",
    "edge": "this is given a copy",
    "later_write": "it is updated here",
    "read_back": "the host waits for it here",
    "upload": "the device needs it here",
}

ALLOCATED = {
    "result": "each call returns new storage",
    "state": "the module's state moves to new storage in each call",
    "each_iteration": "each iteration of a loop allocates it anew",
    "scratch": "it holds intermediate results, and is freed within the call",
}

NO_LOCATIONS = (
    "the model has no Python locations; export it with `lowered.as_text(debug_info=True)` in JAX, "
    "or to a `.mlirbc` file with Turbine's `save_mlir`"
)
DYNAMIC_SIZES = "some sizes are known only in a run, and count as 0; give example --inputs"
VARYING_SIZES = "some sizes depend on more than the shapes of the inputs, and count as 0"
