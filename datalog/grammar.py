"""The grammar of statements: from the text of a `.dl` file to its syntax tree.

It is written by hand because every first run reads all of our rules, which takes pyparsing seconds.
"""

from functools import lru_cache

from lastuse.datalog import syntax as s
from lastuse.datalog.expressions import Expressions
from lastuse.datalog.tokens import END, TAGS
from lastuse.support.errors import LastuseError, Place

_FOREIGN_TAGS = {"eqrel", "choice-domain", "input", "output", "printsize"}
# After one of these, a dot is not the end of the rule before it.
_COMMON_DIRECTIVES = {"decl", "input", "output", "type", "comp", "init", "override", "include"}
_DIRECTIVES = _COMMON_DIRECTIVES | {"printsize", "limitsize", "once"}
_DIRECTIVES |= {"pragma", "lattice", "functor"}


@lru_cache(maxsize=256)
def parse(file: str, text: str) -> tuple[s.Statement, ...]:
    """Return the statements of one file, without following its includes."""
    try:
        return _Statements(file, text).statements(END, "a rule or a directive")
    except RecursionError:
        raise LastuseError("the rules are nested too deeply", Place(file)) from None


class _Statements(Expressions):
    def statements(self, until: str, wanted: str) -> tuple[s.Statement, ...]:
        statements: list[s.Statement] = []
        while self.next != until:
            if self.is_atom():
                statements.append(self._rule())
            elif self.is_dot_before(_DIRECTIVES):
                statements.append(self._directive())
            elif self.next.startswith("#") and self.next != "#":
                advice = "use .include and .once"
                raise self.error(f"no preprocessor runs, so {self.next} has no meaning; {advice}")
            else:
                raise self.unexpected(wanted)
        return tuple(statements)

    def _rule(self) -> s.Rule:
        start, foreign = self.index, ""
        heads = self.listed(self.atom)
        if self.skip("<="):
            self.atom()
            foreign = "subsumption"
        has_body = self.skip(":-")
        body = self.body() if has_body else s.Conjunction(())
        if self.next != "." or (self.is_dot_before(_COMMON_DIRECTIVES) and self.peek(2) != "("):
            raise self.unexpected("',' or '.'" if has_body else "':-' or '.'")
        self.take()
        if has_body and self.is_dot_before({"plan"}):
            self.rewind(self.index + 2)
            self.listed(self._plan)
        return s.Rule(*self.written_since(start), foreign, heads, body)

    def _plan(self) -> None:
        self._integer()
        self.expect(":")
        self.bracketed(self._integer)

    def _integer(self) -> None:
        if not self.next.isdecimal():
            raise self.unexpected("a number")
        self.take()

    def _directive(self) -> s.Statement:
        start = self.index
        self.take()
        match word := self.take():
            case "decl":
                return self._declaration(start)
            case "type":
                return self._type(start)
            case "comp":
                return self._component(start)
            case "once":
                return s.Once(*self.written_since(start), "")
            case "include":
                path = self.string()
                return s.Include(*self.written_since(start), "", path)
            case "override":
                relation = self.name()
                return s.Override(*self.written_since(start), "", relation)
            case "init":
                name = self.name()
                self.expect("=")
                component = self._component_type()
                return s.Instance(*self.written_since(start), "", name, component)
            case "pragma" | "lattice" | "functor":
                self._skip_foreign(word)
                return s.Statement(*self.written_since(start), f"`.{word}`")
        relations = self.listed(self.qualified_name)
        foreign = "`.limitsize`" if word == "limitsize" else ""
        if self.next == "(":
            self.bracketed(self._parameter)
            foreign = "`.input` with parameters" if word == "input" else foreign
        return s.Directive(*self.written_since(start), foreign, word, relations)

    def _parameter(self) -> None:
        self.name()
        self.expect("=")
        if self.next.replace("_", "0").isalnum():
            self.take()
        else:
            self.string()

    def _declaration(self, start: int) -> s.Declaration:
        names, columns, tags = self.listed(self.name), self.bracketed(self._column), []
        while self.next in TAGS:
            tags.append(self.take())
        if self.next == "choice-domain":
            tags.append(self.take())
            self.listed(lambda: self.bracketed(self.name) if self.next == "(" else self.name())
        foreign = next((f"`{tag}`" for tag in tags if tag in _FOREIGN_TAGS), "")
        doc = self.doc_before(start)
        return s.Declaration(
            *self.written_since(start), foreign, names, columns, "overridable" in tags, doc
        )

    def _column(self) -> tuple[str, str]:
        name = self.name()
        self.expect(":")
        type_name = self.qualified_name()
        if self.skip("<"):
            self.expect(">")
        return name, type_name

    def _type(self, start: int) -> s.TypeDeclaration:
        name = self.name()
        if self.next not in ("<:", "="):
            raise self.unexpected("'<:' or '='")
        is_subtype = self.take() == "<:"
        if not is_subtype and self.next == "[":
            self.bracketed(self._column, "[]")
        elif not is_subtype and self.peek(1) == "{":
            self.listed(lambda: (self.name(), self.bracketed(self._column, "{}")), "|")
        else:
            bases = self.listed(self.qualified_name, "|")
            return s.TypeDeclaration(*self.written_since(start), "", name, bases, is_subtype)
        foreign = f"the record or algebraic type `{name}`"
        return s.TypeDeclaration(*self.written_since(start), foreign, name, (), False)

    def _component(self, start: int) -> s.Component:
        own_type, bases = self._component_type(), []
        while self.skip(":") or self.skip(","):
            bases.append(self._component_type())
        self.expect("{")
        place, text = self.written_since(start)
        body = self.statements("}", "a rule, a directive or '}'")
        self.take()
        return s.Component(place, text, "", own_type, tuple(bases), body)

    def _component_type(self) -> s.ComponentType:
        name = self.name()
        return s.ComponentType(name, self.bracketed(self.name, "<>") if self.next == "<" else ())

    def _skip_foreign(self, directive: str) -> None:
        if directive == "pragma":
            self.string()
            if self.is_string():
                self.string()
        elif directive == "lattice":
            while self.next not in ("}", END):
                self.take()
            self.expect("}")
        else:
            self.name()
            self.bracketed(lambda: self._column() if self.peek(1) == ":" else self.qualified_name())
            self.expect(":")
            self.qualified_name()
            self.skip("stateful")
