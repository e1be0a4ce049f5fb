"""Prints everything that users may rely on. `make surface` stores it in `surface.txt`."""

import dataclasses
import inspect
import textwrap
import typing

import lastuse
from lastuse.cli import COMMANDS
from lastuse.cli.parser import command_parser
from lastuse.datalog.engines import ENGINES, load_rules, variants
from lastuse.rewrite.pipeline import PASSES


def line(lead, items):
    text = f"{lead}: {', '.join(items)}".rstrip()
    return textwrap.fill(text, 100, subsequent_indent="    ", break_on_hyphens=False)


def call(name, function):
    """The name and parameters of a function, without their types."""
    signature = inspect.signature(function)
    bare = [
        each.replace(annotation=each.empty)
        for each in signature.parameters.values()
        if each.name != "self"
    ]
    text = f"{name}{signature.replace(parameters=bare, return_annotation=signature.empty)}"
    return textwrap.fill(text, 100, subsequent_indent="    ")


def describe_class(name, kind):
    if typing.is_typeddict(kind):
        yield line(f"class {name}", kind.__annotations__)
        return
    fields = (
        [each.name for each in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    )
    members = {key: each for key, each in sorted(vars(kind).items()) if key not in fields}
    methods = {key: each for key, each in members.items() if inspect.isfunction(each)}
    attributes = [*fields, *(key for key in members if key not in methods)]
    yield line(f"class {name}", (key for key in attributes if not key.startswith("_")))
    yield from (call(f"{name}.{key}", each) for key, each in methods.items() if key[0] != "_")


def python_names():
    for name in lastuse.__all__:
        member = getattr(lastuse, name)
        yield from describe_class(name, member) if inspect.isclass(member) else [call(name, member)]


def flags():
    by_command = {
        name: [
            "/".join(action.option_strings) or action.metavar
            for action in command_parser(name, summary)._actions
        ]
        for name, summary in COMMANDS.items()
    }
    shared = set.intersection(*map(set, by_command.values()))
    yield line("every command", sorted(shared))
    for name, listed in sorted(by_command.items()):
        yield line(name, sorted(set(listed) - shared))


def relations():
    analysis = lastuse.analyze(b"", engine="clingo")
    for name, relation in sorted(load_rules().relations.items()):
        if relation.is_public:
            yield line(f".decl {name}", (" ".join(column) for column in relation.columns))
            yield line("  table", analysis[name].columns)


def surface():
    choices = {"passes": PASSES, "variants": variants(), "engines": ENGINES}
    sections = {
        "Python": python_names(),
        "Flags": flags(),
        "Choices": (line(*each) for each in choices.items()),
        "Relations": relations(),
    }
    return (
        "\n\n".join("\n".join([f"# {title}", *lines]) for title, lines in sections.items()) + "\n"
    )


if __name__ == "__main__":
    print(surface(), end="")
