"""The sentences for the causes of a model's copies, in the words of JAX and PyTorch.

`value` is what is copied, `blamed` is what the op to blame calls it, and `where` is the place of
that op, such as "on line 7". A cause that is not here has the words that it has for IR.
"""

from lastuse.explanations.passes.wording import Wording

_OLD_CONTENTS = "the old contents are needed here"
_READ_FIRST = "compute what needs the old contents from the updated array, or do without the update"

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
    "source_exists": Wording(
        "the model puts {value} into another array, and no kernel can write it there directly", ""
    ),
    # No rule gives the rest.
    "pasted_by_kernel": Wording(
        "the model puts {value} into a part of another array, and IREE does that with a kernel "
        "that only copies",
        "",
    ),
    "cut_by_kernel": Wording(
        "the model takes a part of {value}, and IREE does that with a kernel that only copies", ""
    ),
    "read_back": Wording(
        "the host needs {value}, as an index, a size or a condition, and waits for it", ""
    ),
    "upload": Wording("the host has computed {value}, and the device needs it", ""),
    "unexplained": Wording(
        "the compiled module makes this copy, and none of lastuse's passes has recorded why", ""
    ),
}

#: Stands under the op that a copy is made for, by the role of that op.
ROLES = {
    "write": "this updates a copy",
    "edge": "this is given a copy",
    "later_write": "it is updated here",
}

ALLOCATED = {
    "result": "each call returns new storage",
    "state": "the module's state moves to new storage in each call",
    "scratch": "it holds intermediate results, and is freed within the call",
}

NO_LOCATIONS = (
    "the model has no Python locations; export it with `lowered.as_text(debug_info=True)` in JAX, "
    "or `mlir_module.print(enable_debug_info=True)` in PyTorch"
)
DYNAMIC_SIZES = "some sizes are known only in a run, and count as 0; give example --inputs"
