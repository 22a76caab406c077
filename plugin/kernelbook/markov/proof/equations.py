"""What can be assumed or claimed: an equation, which may hold only almost surely."""

from dataclasses import dataclass

from kernelbook.document import KernelbookError
from kernelbook.markov.combinators import joint
from kernelbook.markov.terms import BoundaryError, Copy, Term


@dataclass(frozen=True, eq=False)
class Equation:
    """`left = right`, or with `almost_surely=s` the same on the inputs that `s` can produce."""

    left: Term
    right: Term
    almost_surely: Term | None = None

    def __post_init__(self) -> None:
        left, right, state = self.left, self.right, self.almost_surely
        for side in (left, right, *([] if state is None else [state])):
            if not isinstance(side, Term):
                raise KernelbookError(
                    f"an equation relates terms, not {type(side).__name__}; "
                    "compare the morphisms of a model with =="
                )
        if (left.dom, left.cod) != (right.dom, right.cod):
            raise BoundaryError(
                f"the two sides have different types: the left is {left.dom} → {left.cod}, "
                f"but the right is {right.dom} → {right.cod}" + _missing_swap(left, right),
                (left.dom, left.cod),
                (right.dom, right.cod),
            )
        if state is not None and state.cod != left.dom:
            raise BoundaryError(
                f"almost surely with respect to {state} makes no sense here: it ends in "
                f"{state.cod}, but the two sides start from {left.dom}",
                state.cod,
                left.dom,
            )

    @property
    def sides(self) -> tuple[Term, Term]:
        """Two terms that are equal, outright, exactly when the equation holds."""
        if (state := self.almost_surely) is None:
            return self.left, self.right
        return joint(state, self.left), joint(state, self.right)

    @property
    def relation(self) -> str:
        state = self.almost_surely
        return "=" if state is None else rf"=_{{{_bracketed(state.tex)}\text{{-a.s.}}}}"

    @property
    def tex(self) -> str:
        return f"{self.left.tex} {self.relation} {self.right.tex}"

    def _repr_latex_(self) -> str:
        return f"${self.tex}$"


def deterministic(term: Term) -> Equation:
    """The equation which says that copying the result of `term` is running it twice."""
    return Equation(term >> Copy(term.cod), Copy(term.dom) >> term @ term)


def _bracketed(tex: str) -> str:
    return f"({tex})" if " " in tex else tex


def _missing_swap(left: Term, right: Term) -> str:
    permuted = all(
        sorted(one.names) == sorted(other.names)
        for one, other in ((left.dom, right.dom), (left.cod, right.cod))
    )
    return "; the wires differ only in order, so a swap σ may be missing" if permuted else ""
