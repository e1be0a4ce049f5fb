"""The sentences for each cause that the rules can give.

In a template, `value` is the name that the op to blame has for the storage, and `op` and `line`
are those of the op to blame.
"""

from typing import NamedTuple


class Wording(NamedTuple):
    reason: str
    #: Stands under the op to blame.
    label: str
    remedy: str = ""


_MODEL_IT = (
    "lower or inline {op} before lastuse runs; an op that it does not know may read, write and "
    "keep all that it is given"
)
_NEW_BUFFER = "write into a new buffer instead, if the old contents are not needed"

KEPT = {
    "later_use": Wording(
        "{value} is used again on line {line}, which needs its old contents",
        "the old contents of {value} are used here",
        "move the use on line {line} before the write, or give it the written value instead",
    ),
    "loop": Wording(
        "{value} comes from outside a loop, and the next iteration needs its old contents",
        "each iteration needs {value} as it was",
        "carry {value} through the loop if the iterations should see each other's writes; "
        "otherwise create the buffer inside the loop",
    ),
    "same_op": Wording(
        "{op} is given the storage of {value} more than once, and overwriting one would change "
        "the other",
        "{value} is given more than once",
        "give {op} a separate buffer for each operand",
    ),
    "live_alias": Wording(
        "{value} may be another name for this storage, and is used on line {line}",
        "{value} is used here",
        "move the use on line {line} before the write",
    ),
    "escapes": Wording(
        "{op} on line {line} lets {value} out of sight, so others may still read it",
        "{value} escapes here",
        "hand {value} out after its last write, or hand out the written value instead",
    ),
    "stored": Wording(
        "{value} is stored in a global on line {line}, and the global needs it unchanged",
        "{value} is stored here",
        "store the value once, after its last write",
    ),
    "constant": Wording(
        "{value} is a constant, and constants are never overwritten",
        "{value} is constant",
        "build the buffer at run time with a fill or splat, or keep it in a mutable global that "
        "an initializer sets",
    ),
    "borrowed_argument": Wording(
        "{value} belongs to the caller, who may use it after the call",
        "{value} is borrowed from the caller",
        _NEW_BUFFER,
    ),
    "named_storage": Wording(
        "{value} lies in storage that the caller named for a result, which must hold it at the end",
        "the result is delivered here",
        "deliver the value after its last write",
    ),
    "saved": Wording(
        "a result is delivered into the storage of {value}, and line {line} needs what it held",
        "the old contents of {value} are used here",
        "finish with the old contents before the result is delivered, or deliver it elsewhere",
    ),
    "unsure_delivery": Wording(
        "the result that line {line} delivers may lie in the storage of {value} already, or "
        "elsewhere, so the program works on a copy",
        "the result is delivered here",
        "let every branch and iteration overwrite {value}, or none",
    ),
    "public_global": Wording(
        "{value} is the buffer of a public global, which code outside the module may hold",
        "loaded from a public global",
        "make the global private",
    ),
    "exposed_global": Wording(
        "{value} is the buffer of a global whose address is taken, so not all its uses are seen",
        "loaded from a global whose address is taken",
        "load and store the global directly, and remove the other mentions of it",
    ),
    "global_not_replaced": Wording(
        "a global still holds {value}, and may be loaded again before a store replaces it",
        "the global holds the old buffer here",
        "store the result back on every path, before anything loads the global again",
    ),
    "global_overwritten": Wording(
        "the global's buffer is overwritten on line {line}, while its old contents are needed",
        "the global's buffer is overwritten here",
        "finish with the old contents before line {line}, or load the global again after it",
    ),
    "shared_global": Wording(
        "the store on line {line} gives the global a buffer that others hold too, so the global's "
        "buffer is never overwritten",
        "the global shares its buffer from here on",
        "store the written value, or a new buffer that nothing else uses",
    ),
    "unknown_op": Wording(
        "lastuse does not model {op} on line {line}, which may keep or overwrite {value}",
        "this op is not modelled",
        _MODEL_IT,
    ),
    "scheduled": Wording(
        "the work is already scheduled, and may run later than the text says",
        "scheduled work",
        "run elide-copies before execution regions are formed",
    ),
    "call": Wording(
        "{op} on line {line} may keep or return {value}",
        "the callee may keep {value}",
        "inline the callee, or make it private and give it a body",
    ),
    "many_aliases": Wording(
        "the storage of {value} gets more names than lastuse follows, by way of line {line}",
        "its names are followed no further than this",
        "shorten the chain of selects, branches and calls that hand it on",
    ),
    "loop_result": Wording(
        "{value} comes out of a loop or recursion that does not own it",
        "{value} is handed on here without ownership",
        "pass a buffer that nothing else uses into the loop or call, and yield only such buffers",
    ),
    "no_inplace": Wording(
        "the chosen rules let no op overwrite its operand here",
        "no write is in place",
        "use --variant default, without rules that override `overwrites`",
    ),
    "lifetime": Wording(
        "it moves {value} to another lifetime, and each side's lifetime is fixed: by its type, by "
        "a global, or by an import or export",
        "the lifetime changes here",
        "create {value} with the lifetime that it ends up with; between a global and the caller, "
        "one copy must stay",
    ),
    "other_device": Wording(
        "it moves {value} to a device that does not share its memory",
        "the device changes here",
        "run producer and consumer on one device, or declare unified memory in `stream.topology`",
    ),
    "slice_needed_whole": Wording(
        "{op} on line {line} needs the slice {value} as a buffer of its own",
        "this cannot work on a range of the source",
        "give that op the source and a range, where it takes one",
    ),
    "source_overwritten": Wording(
        "a slice shares the storage of its source, and {op} on line {line} may overwrite that "
        "storage while its old contents are needed",
        "the shared storage is overwritten here",
        "finish with the old contents before line {line}, or write into a buffer of its own there",
    ),
    "slice_conflict": Wording(
        "the slice is changed and pasted back, and {op} on line {line} may touch that part of the "
        "source in between",
        "this may touch the part that the slice is cut from",
        "move the op on line {line} before the cut or after the paste, or give it offsets that "
        "plainly miss the slice",
    ),
    "slice_not_returned": Wording(
        "the slice may be changed, and is not known to go back to just the place it was cut from",
        "no paste is known to put it back",
        "paste the changed slice into the tensor it was cut from, with the same offsets, sizes "
        "and strides, and do not use it afterwards",
    ),
    "layout": Wording(
        "{value} may be a slice of a larger buffer, and {op} needs a dense buffer",
        "this needs a dense buffer",
        "give {op} the whole tensor and cut the slice afterwards, or compute the slice into a "
        "tensor of its own",
    ),
    "outlives_owner": Wording(
        "the buffer stays with {value}, and may be freed or used while the name that it is passed "
        "to lives on",
        "the buffer stays with {value}",
        "pass on a tensor that nothing else uses, or one that is defined outside this loop, "
        "branch or function",
    ),
    "requested": Wording(
        "{op} asks for a copy of {value}",
        "the program asks for this copy",
        "use {value} itself: lastuse puts in a copy wherever a write needs one",
    ),
    "memref_may_change": Wording(
        "a tensor keeps its contents, and {op} on line {line} may change or free the memref that "
        "it is taken from",
        "the memref may change here",
        "take the tensor after the last write to any memref, outside loops and private functions",
    ),
    "memref_owned": Wording(
        "{value} shows a memref that others may read, so it is not overwritten",
        "{value} is borrowed from a memref",
        "mark the op `restrict writable`, and write the result back into that memref with "
        "bufferization.materialize_in_destination",
    ),
    "shared_output": Wording(
        "{value} is shared by all the iterations of {op}, which may run at once",
        "all iterations share {value}",
        "write only into a slice of {value}, and paste that in scf.forall.in_parallel",
    ),
    "not_examined": Wording(
        "the variant `original` removes only clones that stand directly in a function",
        "not examined",
        "use --variant default",
    ),
    # No rule gives the rest: they are the copies that no pass has decided on.
    "output_buffer": Wording(
        "{value} has storage of its own, and {op} must put it into the memref that it names",
        "it is copied into this memref",
        "mark the op `restrict writable`, and compute {value} from a tensor.empty in the same "
        "block, with no access to a memref in between and no use of {value} afterwards",
    ),
    "not_elided": Wording(
        "it is not needed here, but no elide-copies ran after it was made",
        "this copy can go",
        "add elide-copies to the end of the passes",
    ),
    "explicit": Wording(
        "the program asks for it, and no pass removes a {op}",
        "copied here",
        "use {value} itself if neither side is written afterwards, or run lastuse on the tensor or "
        "stream form of the program",
    ),
}

#: In place of the remedy of a use that stands in the way, where it cannot be moved before a write.
DROP_THE_USE = (
    "the use on line {line} cannot come before the write; the copy goes only if that op can do "
    "without the old contents of {value}"
)
GIVE_UNUSED = "hand on a buffer that nothing else uses, if line {line} can do with another"

ELIDED = {
    "moved": Wording("nothing else needs {value} by then, so its storage is taken over", "moved"),
    "in_place": Wording("nothing needs the old contents of {value}", "overwritten in place"),
    "shared": Wording("neither side is overwritten, so both names share one buffer", "shared"),
    "replaced": Wording(
        "the op that needs a buffer of its own gets one right where it needs it", "replaced"
    ),
    "read_in_place": Wording("its readers read that range of {value} instead", "read in place"),
}

HOISTED = {
    "invariant": Wording(
        "it does the same in every iteration of the loop on line {line}", "this loop"
    ),
    "carried": Wording(
        "the loop on line {line} reaches this location in one way only, so it carries the value, "
        "and writes it once, at the end",
        "this loop carries the value",
    ),
    "scratch": Wording(
        "no iteration of the loop on line {line} needs what another has left in this buffer, so "
        "one buffer serves them all",
        "one buffer serves this loop",
    ),
}

STAYS = {
    "varies": Wording(
        "it uses {value}, which {op} on line {line} defines anew in each iteration",
        "{value} differs between iterations",
        "split off the part that does not depend on {value}",
    ),
    "captures": Wording(
        "its regions use a value that is defined inside the loop",
        "its regions use values of the loop",
        "split off the part that uses only values from outside the loop",
    ),
    "enclosed": Wording(
        "it is part of {op} on line {line}, and moves only with it",
        "it is part of this op",
        "ask about line {line}, or compute the value before that op",
    ),
    "not_modelled": Wording("lastuse does not model {op}", "this op is not modelled", _MODEL_IT),
    "uses_handle": Wording(
        "it takes or gives a stream resource or another handle",
        "this works on a handle",
        "run hoist on the tensor form of the program",
    ),
    "allocates": Wording(
        "each run of it gives new memory",
        "this allocates",
        "allocate once before the loop, if the iterations can share the buffer",
    ),
    "side_effect": Wording(
        "it has an effect that must happen in each iteration",
        "this has an effect",
        "move it out yourself if once is enough",
    ),
    "memory_conflict": Wording(
        "{op} on line {line} may touch the same memory, and one of the two writes it",
        "this may touch the same memory",
        "give the two separate allocations, or indices that plainly differ",
    ),
    "carry_conflict": Wording(
        "the loop cannot carry this location as a value, since {op} on line {line} may touch it "
        "under another name or index",
        "this may touch the same location",
        "let line {line} use the same memref and indices, or memory that plainly differs",
    ),
    "region_effect": Wording(
        "it holds {op} on line {line}, which has an effect or a conflict in this loop",
        "this cannot leave the loop",
        "split the op on line {line} off from the rest",
    ),
    "conditional": Wording(
        "it writes, may trap or is costly, and runs only in a branch of {op} on line {line}",
        "only one branch of this runs it",
        "move it out of the branch if it is always safe to run",
    ),
    "may_not_run": Wording(
        "it writes or may trap, and the loop on line {line} may run no iteration",
        "this may run no iteration",
        "give the loop bounds that show that it runs at least once",
    ),
    "after_exit": Wording(
        "it writes or may trap, and {op} on line {line} may end the program before it",
        "this may end the program",
        "move the op on line {line} out of the loop, or after this one",
    ),
    "overwritten": Wording(
        "{op} on line {line} overwrites the tensor, and would need a copy in each iteration",
        "the tensor is overwritten here",
        "let the op on line {line} write into a tensor of its own",
    ),
    "operand_stays": Wording(
        "it uses {value}, which is the same in each iteration but cannot leave the loop",
        "{value} stays in the loop",
        "ask about line {line}: this op follows when that one leaves",
    ),
    # No rule gives the rest: the pass has stopped, or has not looked at the op.
    "round_limit": Wording(
        "it could leave, but only after more rounds than one hoist makes",
        "this could leave",
        "run hoist once more",
    ),
    "hoist_not_run": Wording(
        "it could leave the loop on line {line}, but hoist is not among the passes",
        "it could leave this loop",
        "add hoist to the passes",
    ),
    "not_in_loop": Wording(
        "no scf or affine loop is around it in its function",
        "not in a loop",
        "if cf branches or a caller repeat it, raise them to an scf loop or inline the function",
    ),
    "terminator": Wording(
        "it ends its block", "a terminator", "ask about the ops that define its operands"
    ),
    "device_code": Wording(
        "it is inside an executable, and lastuse does not rewrite device code",
        "device code",
        "run hoist on the tensor form of the program",
    ),
    "removed": Wording(
        "an earlier pass has folded it, merged it or found it unused",
        "removed",
        "ask with -p hoist to see what hoist alone does with it",
    ),
}

#: Stands under each step of a trail but the last. `value` is the name that the step's op has.
ROLES = {
    "write": "{value} is overwritten here",
    "delivery": "a result is delivered into {value} here",
    "edge": "{value} is copied as it is passed on here",
    "result": "{value} is returned here, and the caller will own it",
    "store": "{value} is stored here, in a global that must own it",
    "load": "{value} is copied as it is loaded here",
    "copy": "{value} is copied here",
    "later_write": "it is overwritten here, as {value}",
    "later_result": "it is returned here, as {value}, and the caller will own it",
    "later_store": "it is stored here, as {value}, in a global that must own it",
    "view": "this stands for {value}",
    "passes": "{value} is passed on here",
    "receives": "{value} is what this call returns",
    "alias": "{value} may be the same storage",
    "loop": "in this loop",
}


def wording_of(table: dict[str, Wording], cause: str) -> Wording:
    """A user's rules may give causes of their own."""
    name = cause.replace("{", "{{").replace("}", "}}")
    reason = f"the rules give the cause `{name}`, and blame {{op}} on line {{line}}"
    return table.get(cause) or Wording(reason, name, "see `lastuse analyze --derive`")
