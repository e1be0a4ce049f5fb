"""Stream programs of a given size that would show a rule or an edit that is worse than linear."""

from tests.streams.hazards import COUNTER, POKE
from tests.streams.programs import expand, main


def _main(steps, last, before=""):
    return main("\n".join(["%r0 = splat %i1", *steps, f"%x = read %r{last}"]), "%x", before)


def one_long_stream(n):
    return _main([f"%r{i + 1} = fill %r{i}, %i2" for i in range(n)], n)


def many_streams(n):
    steps = [f"%x{i} = read %r{i}\n%r{i + 1} = fill %r{i}, %x{i}" for i in range(n // 3)]
    return _main(steps, n // 3)


def many_readbacks(n):
    """One value with very many uses, in one stream with very many results."""
    steps = [f"%x{i} = read %r0\n%s{i + 1} = arith.addi %s{i}, %x{i} : i32" for i in range(n // 3)]
    return _main(["%s0 = arith.constant 0 : i32", *steps], 0)


def one_value_in_many_streams(n):
    steps = [f"%r{i + 1} = clone %r0 on d{i % 2}" for i in range(n)]
    return _main(steps, n)


def many_stream_captures(n):
    count = range(n // 2)
    steps = [f"%a{i} = splat %i1" for i in count] + ["cf.br ^next", "^next:"]
    return _main(steps + [f"%r{i + 1} = fill %a{i}, %i2" for i in count], n // 2)


def stream_views(n):
    return _main([f"%r{i + 1} = view %r{i}" for i in range(n)], n)


def many_host_effects(n):
    steps = [
        f"""%r{i + 1} = clone %r{i}
        util.global.store %i1, @count : i32
        %g{i} = util.global.load @count : i32
        util.call @poke(%r0, %g{i}) : (R, i32) -> ()"""
        for i in range(n // 4)
    ]
    return _main(steps, n // 4, COUNTER + POKE)


def many_stream_functions(n):
    function = """util.func public @f{}(%r: !stream.resource<*>, %c0: index, %c8: index) -> i32 {{ //
        %a = clone %r
        %x = read %a
        util.return %x : i32
    }}"""
    return expand("\n".join(function.format(i) for i in range(n // 5)))


STREAMS = [
    one_long_stream,
    many_streams,
    many_readbacks,
    one_value_in_many_streams,
    many_stream_captures,
    stream_views,
    many_host_effects,
    many_stream_functions,
]
