"""What +, -, :, *, /, ^ and the dot make of a formula's variables."""

from collections.abc import Sequence

from harness.errors import did_you_mean
from harness.models.columns import find_name
from harness.models.estimation import MAX_COEFFICIENTS
from harness.models.formula.syntax import Call, Constant, Name, Node, spell

type Term = frozenset[int]
"""The variables that are multiplied together, by position."""


class Terms:
    """The terms in R's order: main effects first, and otherwise as written."""

    def __init__(self, formula: Node, columns: Sequence[str]) -> None:
        self._columns = columns
        self._positions: dict[str, int] = {}
        self.variables: list[Node] = []
        self.intercept = True
        self.terms = sorted(self._expand(formula, adding=True), key=len)

    def _variable(self, node: Node) -> Term:
        position = self._positions.setdefault(spell(node), len(self.variables))
        if position == len(self.variables):
            self.variables.append(node)
        return frozenset([position])

    def _expand(self, node: Node, adding: bool) -> list[Term]:
        # A sum of thousands of columns is a tree that deep on its left, so walk that side.
        rest = []
        while isinstance(node, Call) and node.function in ("+", "-") and len(node.arguments) == 2:
            rest.append((node.function == "+", node.arguments[1]))
            node = node.arguments[0]
        terms = dict.fromkeys(self._summand(node, adding))
        for plus, summand in reversed(rest):
            for term in self._summand(summand, adding == plus):
                if plus:
                    terms[term] = None
                else:
                    terms.pop(term, None)
        return list(terms)

    def _summand(self, node: Node, adding: bool) -> list[Term]:
        match node:
            case Name("."):
                return [self._variable(Name(column)) for column in self._columns]
            case Name(text):
                if (column := find_name(text, self._columns)) is None:
                    raise ValueError(
                        f'The formula names "{text}", but the table has no such column.'
                        f"{did_you_mean(text, self._columns)}"
                    )
                return [self._variable(Name(column))]
            case Constant(float(number)) if number in (0, 1):
                self.intercept = bool(number) == adding
                return []
            case Constant():
                raise ValueError(
                    f"The formula has {spell(node)} where a column should come. Arithmetic goes "
                    "inside I(), as in I(2 * Age), and an unusual name goes in backticks."
                )
            case Call("(" | "+", (inside,)):
                return self._expand(inside, adding)
            case Call("-", (inside,)):
                self._expand(inside, not adding)
                return []
            case Call("^", (base, power)):
                if not isinstance(power, Constant) or power.value not in range(1, 100):
                    raise ValueError(f"For a power of a number, write I({spell(node)}).")
                terms = crossed = self._expand(base, adding)
                for _ in range(int(power.value) - 1):
                    crossed = _cross(terms, crossed)
                return crossed
            case Call(":" | "*" | "/" | "%in%" as sign, (first, second)):
                left, right = self._expand(first, adding), self._expand(second, adding)
                if sign == "/":
                    return left + _cross([frozenset().union(*left)], right)
                if sign == "%in%":
                    return _cross(left, [frozenset().union(*right)])
                return (left + right if sign == "*" else []) + _cross(left, right)
        return [self._variable(node)]


def _cross(left: list[Term], right: list[Term]) -> list[Term]:
    crossed: dict[Term, None] = {}
    for first in left:
        crossed.update(dict.fromkeys(first | second for second in right))
        if len(crossed) > MAX_COEFFICIENTS:
            raise ValueError(f"The formula has more than {MAX_COEFFICIENTS:,} terms, the limit.")
    return list(crossed)
