"""Programs with writes in place, in each of which one careless move changes the result."""

from tests.streams.programs import VARIABLE, main

COUNTER = "util.global private mutable @count = 0 : i32"
STATE = f"util.global private mutable @state : {VARIABLE}"
POKE = """
    util.func private @poke(%r: R, %v: i32) {
      %poked = fill %r, %v
      util.return
    }"""
PEEK = """
    util.func private @peek(%r: R) -> i32 {
      %x = read %r
      util.return %x : i32
    }"""
#: Gives `%a`, whose storage no rule can follow, and `%late`, a 2 that the open stream computes.
START = """
    %fresh = splat %i1
    %a = arith.select %true, %fresh, %fresh : R
    %two = clone %a
    %seed = fill %two, %i2
    %late = read %seed"""


def _once(body, value="%i0"):
    """A host op with `body` inside, which gives `%out`. It needs `%late`, so it is put off."""
    return f"""
      %out = scf.for %i = %i1 to %late step %i1 iter_args(%x = %i0) -> i32 : i32 {{
        {body}
        scf.yield {value} : i32
      }}"""


#: Each gives `%a`, and `%alias` for the same storage. The name is the class of that storage.
_STORAGE = {
    "private": "%a = splat %i1\n%alias = view %a",
    "local": """%fresh = splat %i1
        %a, %alias = scf.if %true -> (R, R) {
          scf.yield %fresh, %fresh : R, R
        } else {
          scf.yield %fresh, %fresh : R, R
        }""",
    "foreign": """%fresh = splat %i1
        %a = arith.select %true, %fresh, %fresh : R
        %alias = arith.select %true, %fresh, %fresh : R""",
}
_LATE = "%one = read %a\n%two = arith.addi %one, %one : i32\n%seed = splat %two\n%late = read %seed"
#: In each, the work for `%x` is urgent, and its operands would let it run in the first stream.
_PASSINGS = {
    "read_may_not_pass_a_write": ("%b = fill %a, %late\n%x = read %alias\n%y = read %b", [2, 2]),
    "write_may_not_pass_a_write": (
        "%b = fill %a, %late\n%c = fill %a, %i5\n%x = read %c\n%y = read %b",
        [5, 5],
    ),
    "write_may_not_pass_a_read": (
        """%b = splat %late
        %c = stream.async.update %alias, %b[%c0 to %c8] : R{%c8} -> %b as R{%c8}
        %d = fill %a, %i5
        %x = read %d
        %y = read %c""",
        [5, 1],
    ),
}

#: By name: the program, and what it returns.
HAZARDS = {
    "work_needs_a_readback": (
        main(f"{START}\n%sum = arith.addi %late, %i1 : i32\n%b = splat %sum\n%x = read %b", "%x"),
        [3],
    ),
    "work_needs_two_readbacks": (
        main(
            """%a = splat %i1
            %x = read %a
            %b = splat %x
            %y = read %b
            %sum = arith.addi %x, %y : i32
            %c = splat %sum
            %z = read %c""",
            "%z",
        ),
        [2],
    ),
    "work_writes_what_a_loop_reads": (
        main(START + _once("%y = read %a", "%y") + "\n%b = fill %a, %i5\n%z = read %b", "%out, %z"),
        [1, 5],
    ),
    "work_writes_a_private_buffer_that_a_loop_reads": (
        main(
            f"{START}\n%p = splat %i3"
            + _once("%y = read %p", "%y")
            + "\n%b = fill %p, %i5\n%z = read %b",
            "%out, %z",
        ),
        [3, 5],
    ),
    "work_reads_what_a_loop_writes": (
        main(START + _once("%y = fill %a, %i5") + "\n%z = read %a", "%z"),
        [5],
    ),
    "loop_reads_what_work_writes": (
        main(
            f"""{START}
            %b = fill %a, %i5
            %y = scf.execute_region -> i32 {{
              %x = read %a
              scf.yield %x : i32
            }}
            %c = splat %i0""",
            "%y",
        ),
        [5],
    ),
    "callee_writes_what_work_reads": (
        main(
            f"{START}\n%b = clone %a\nutil.call @poke(%a, %i5) : (R, i32) -> ()\n%c = splat %i0\n%x = read %b",
            "%x",
            POKE,
        ),
        [1],
    ),
    "callee_writes_what_an_unawaited_stream_reads": (
        main(
            """%fresh = splat %i1
            %a = arith.select %true, %fresh, %fresh : R
            %b = clone %a on one
            %c = clone %a on other
            util.call @poke(%a, %i5) : (R, i32) -> ()
            %x = read %b
            %y = read %c""",
            "%x, %y",
            POKE,
        ),
        [1, 1],
    ),
    "callee_reads_what_work_writes_through_a_view": (
        main(
            """%a = splat %i1
            %alias = view %a
            %kept = arith.select %true, %alias, %alias : R
            %ready = read %kept
            %b = fill %a, %ready
            %c = fill %b, %i5
            %x = util.call @peek(%kept) : (R) -> i32
            %d = splat %i0""",
            "%x",
            PEEK,
        ),
        [5],
    ),
    "callee_writes_a_global_that_work_reads": (
        main(
            f"""%a = splat %i1
            %shared = publish %a
            util.global.store %shared, @state : {VARIABLE}
            %ready = read %a
            %other = splat %ready
            %b = clone %a
            util.call @poke_state() : () -> ()
            %x = read %b""",
            "%x",
            f"""{STATE}
            util.func private @poke_state() {{
              %loaded = util.global.load @state : {VARIABLE}
              %r = adopt %loaded
              %poked = fill %r, %i5
              util.return
            }}""",
        ),
        [1],
    ),
    "another_device_writes_what_a_stream_reads": (
        main(
            """%fresh = splat %i1
            %a = arith.select %true, %fresh, %fresh : R
            %b = clone %a on one
            %c = fill %a, %i5 on other
            %y = read %c on other
            %d = fill %b, %y on third
            %e = clone %b
            %x = read %a""",
            "%x",
        ),
        [5],
    ),
    "a_stream_outlives_its_use": (
        main(
            """%fresh = splat %i1
            %a = arith.select %true, %fresh, %fresh : R
            %b = download %a on one
            %c = fill %a, %i5 on other
            %d = download %c on other
            %y = load %d
            %x = load %b""",
            "%x, %y",
        ),
        [1, 5],
    ),
    "host_stores_to_what_work_uploads": (
        main(
            """%a = splat %i1
            %host = download %a
            %ready = load %host
            %wait = splat %ready
            %b = upload %host
            %stored = store %host, %i5
            %x = read %b""",
            "%x",
        ),
        [1],
    ),
    "load_after_a_late_store": (
        main(
            """%a = splat %i1
            %host = download %a
            %ready = load %host
            %b = splat %ready
            %late = read %b
            %sum = arith.addi %late, %i4 : i32
            %stored = store %host, %sum
            %x = load %host
            %c = splat %i0""",
            "%x",
        ),
        [5],
    ),
    "value_from_an_earlier_block": (
        main(
            """%a = splat %i1
            cf.br ^next
            ^next:
            %b = clone %a
            scf.execute_region {
              %poked = fill %a, %i5
              scf.yield
            }
            %x = read %b""",
            "%x",
        ),
        [1],
    ),
    "global_is_loaded_after_a_late_store": (
        main(
            f"""{START}
            util.global.store %late, @count : i32
            %n = util.global.load @count : i32
            %b = splat %n
            %x = read %b""",
            "%x",
            COUNTER,
        ),
        [2],
    ),
    "global_is_loaded_after_a_loop_stores_it": (
        main(
            START
            + _once("util.global.store %late, @count : i32")
            + "\n%n = util.global.load @count : i32\n%b = splat %i0",
            "%n",
            COUNTER,
        ),
        [2],
    ),
    "stores_of_a_global_keep_their_order": (
        main(
            f"""{START}
            util.global.store %late, @count : i32
            util.global.store %i7, @count : i32
            %b = splat %i0
            %n = util.global.load @count : i32""",
            "%n",
            COUNTER,
        ),
        [7],
    ),
    "callee_writes_and_returns": (
        main(
            f"{START}\nutil.call @poke(%a, %late) : (R, i32) -> ()\n%x = read %a",
            "%x",
            POKE,
        ),
        [2],
    ),
}
HAZARDS |= {
    f"{kind}_{name}": (main(f"{start}\n{_LATE}\n{body}\n%use = splat %x", "%x, %y"), expected)
    for kind, start in _STORAGE.items()
    for name, (body, expected) in _PASSINGS.items()
}
