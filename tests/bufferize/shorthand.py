"""Small tensor programs, kept in `programs/*.txt` in a shorthand.

A heading `=== name` may go on with counters of the run, such as `copies=0`, and with the public
relations that must have a row. Then comes the body of `@main`, and any other functions.
`%c2`, `%v2`, `%true` and `%false` are constants, and `!t` and `!h` have four and two elements.
"""

import re
from pathlib import Path
from typing import NamedTuple

_WORDS = {
    r"= new$": "= tensor.from_elements %v1, %v2, %v3, %v4 : !t",
    r"= cut (\S+)$": r"= tensor.extract_slice \1 [2] [1] : !t to !h",
    r"= paste (.*)$": r"= tensor.insert_slice \1 [2] [1] : !h into !t",
    r"(%\w+) = square (\S+) : (\S+)$": r"\1_empty = tensor.empty() : \3\n"
    r"\1 = linalg.map { arith.muli } ins(\2, \2 : \3, \3) outs(\1_empty : \3)",
}


class Program(NamedTuple):
    text: str
    counters: dict[str, int]
    relations: list[str]


def _constants(body):
    spellings = {"c": "{} : index", "v": "{} : i32"}
    found = dict.fromkeys(re.findall(r"%([cv]\d|true|false)\b", body))
    return "".join(
        f"%{name} = arith.constant {spellings[name[0]].format(name[1]) if len(name) == 2 else name}\n"
        for name in found
    )


def expand(body):
    for pattern, replacement in _WORDS.items():
        body = re.sub(pattern, replacement, body, flags=re.MULTILINE)
    main, *others = re.split(r"(?m)^(?=func\.func)", body)
    types = re.findall(r"(?m)^return .*? : (.*)", main)[0]
    functions = [f"func.func @main() -> ({types}) {{\n{main}}}\n", *others]
    heads = (function.split("\n", 1) for function in functions)
    aliases = "!t = tensor<4xi32>\n!h = tensor<2xi32>\n"
    return aliases + "".join(f"{head}\n{_constants(rest)}{rest}" for head, rest in heads)


def _load():
    for path in sorted((Path(__file__).parent / "programs").glob("*.txt")):
        for entry in path.read_text().split("=== ")[1:]:
            heading, body = entry.split("\n", 1)
            name, *words = heading.split()
            counters = {key: int(n) for key, _, n in (w.partition("=") for w in words) if n}
            yield name, Program(expand(body), counters, [w for w in words if "=" not in w])


PROGRAMS = dict(_load())
