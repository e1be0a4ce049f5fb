"""How terms and atoms are written, which is the same for both engines."""

from lastuse.datalog import syntax as s


class Spelling:
    """Writes the parts of one rule, so that none of its author's text reaches an engine.

    A symbol becomes its number in `symbols`, which grows. A nullary atom gets the argument 0.
    """

    def __init__(self, symbols: dict[str, int]) -> None:
        self._symbols = symbols
        self._variables: dict[str, str] = {}

    def variable(self, name: str) -> str:
        if name not in self._variables:
            self._variables[name] = f"V{len(self._variables)}"
        return self._variables[name]

    def new_variable(self) -> s.Variable:
        name = f"##{len(self._variables)}"
        self.variable(name)
        return s.Variable(name)

    def term(self, term: s.Term) -> str:
        if isinstance(term, s.Variable):
            return self._variables.get(term.name) or self.variable(term.name)
        match term:
            case s.Constant(str(symbol)):
                return str(self._symbols.setdefault(symbol, len(self._symbols)))
            case s.Constant(number):
                return str(number)
        return "_"

    def atom(self, atom: s.Atom) -> str:
        """Write `atom` without its sign."""
        return f"`{atom.relation}`({','.join(map(self.term, atom.arguments)) or 0})"

    def comparison(self, comparison: s.Comparison) -> str:
        return f"{self.term(comparison.left)} {comparison.operator} {self.term(comparison.right)}"
