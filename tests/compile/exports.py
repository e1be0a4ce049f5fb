"""Small tensor programs with weights and state, where one buffer meets several lifetimes."""

import re

_GLOBALS = """
  util.global private @weight = dense<[1, 2, 3, 4]> : T
  util.global private mutable @state = dense<[10, 20, 30, 40]> : T
  util.global private mutable @zeros = dense<0> : T"""
_START = """
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %n = arith.index_cast %k : i32 to index
    %odd = arith.trunci %k : i32 to i1
    %part = tensor.extract_slice %x[0] [2] [1] : T to tensor<2xi32>
    %w = util.global.load @weight : T
    %s = util.global.load @state : T
    %z = util.global.load @zeros : T"""

#: The bodies of `@main(%k: i32, %x: T) -> (T, T)`.
_BODIES = {
    "returns_a_weight": "%y = arith.addi %x, %w : T; return %y, %w",
    "returns_its_argument": "%y = arith.addi %x, %w : T; return %y, %x",
    "returns_one_value_twice": "%y = arith.addi %x, %w : T; return %y, %y",
    "returns_the_new_state": "%y = arith.addi %x, %s : T; store %y, @state; return %y, %x",
    "returns_the_old_state": "%y = arith.addi %x, %s : T; store %y, @state; return %s, %y",
    "keeps_its_argument": "store %x, @zeros; %y = arith.addi %x, %z : T; return %y, %z",
    "resets_state_to_a_weight": "store %w, @zeros; %y = arith.addi %x, %z : T; return %y, %y",
    "updates_a_cache": "%y = poke %z; store %y, @zeros; %r = arith.addi %y, %x : T; return %r, %x",
    "returns_the_updated_cache": "%y = poke %s; store %y, @state; return %y, %w",
    "updates_a_copy_of_a_weight": "%y = poke %w; %r = arith.addi %w, %x : T; return %y, %r",
    "selects_weight_or_argument": "%y = arith.select %odd, %w, %x : T; %r = arith.addi %y, %y : T; return %r, %y",
    "selects_state_or_argument": "%y = arith.select %odd, %s, %x : T; %r = arith.addi %y, %x : T; store %y, @state; return %r, %x",
    "loop_starts_from_a_weight": "%y = loop %w; return %y, %x",
    "loop_starts_from_the_state": "%y = loop %s; store %y, @state; return %y, %x",
    "loop_result_becomes_the_state": "%y = loop %x; store %y, @zeros; %r = arith.addi %y, %z : T; return %r, %x",
    "returns_an_update_of_the_state": "%y = poke %s; store %x, @state; return %y, %x",
    "returns_a_part_of_the_cache": """%y = poke %s; store %y, @state
        %half = tensor.extract_slice %y[2] [2] [1] : T to tensor<2xi32>
        %r = tensor.insert_slice %half into %x[0] [2] [1] : tensor<2xi32> into T; return %r, %x""",
    "loop_updates_the_state": "%y = loop %s; store %y, @state; %r = arith.muli %y, %x : T; return %r, %x",
    "only_reads_the_state": "%r = arith.addi %s, %x : T; %y = arith.muli %r, %x : T; store %y, @state; return %r, %x",
    "resets_the_cache_at_times": """%old = arith.select %odd, %w, %s : T; %y = poke %old; store %y, @state
        %r = arith.addi %y, %x : T; return %r, %x""",
    "updates_the_cache_or_resets_it": """%y = poke %s; %new = arith.select %odd, %w, %y : T; store %new, @state
        %r = arith.addi %y, %x : T; return %r, %x""",
    "keeps_an_update_of_a_weight": "%y = poke %w; store %y, @zeros; %r = arith.addi %z, %x : T; return %r, %x",
    "updates_one_state_and_resets_another": """%y = poke %s; store %y, @zeros; store %w, @state
        %r = arith.addi %z, %x : T; return %r, %x""",
    "reads_a_choice_and_then_writes": """%a = arith.addi %x, %w : T; %b = arith.muli %x, %s : T
        %either = arith.select %odd, %a, %b : T; %r = arith.muli %either, %x : T
        %y = poke %a; store %b, @state; return %y, %r""",
}
_SHORTHANDS = {
    r"; ": "\n",
    r"\bstore (%\w+), (@\w+)": r"util.global.store \1, \2 : T",
    r"\breturn (.*)": r"util.return \1 : T, T",
    r"poke (%\w+)": r"tensor.insert_slice %part into \1[1] [2] [1] : tensor<2xi32> into T",
    r"loop (%\w+)": r"""scf.for %i = %c0 to %n step %c1 iter_args(%carried = \1) -> T {
        %next = arith.addi %carried, %x : T
        scf.yield %next : T
      }""",
    r"\bT\b": "tensor<4xi32>",
}


def _module(body):
    text = f"{_GLOBALS}\nutil.func public @main(%k: i32, %x: T) -> (T, T) {{{_START}\n{body}\n}}\n"
    for short, long in _SHORTHANDS.items():
        text = re.sub(short, long, text)
    return text


EXPORTS = {name: _module(body) for name, body in _BODIES.items()}
OVERLAPPING = _module("%y = poke %x; store %y, @zeros; %r = arith.addi %z, %x : T; return %r, %x")
