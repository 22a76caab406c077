"""Random TeX: well-formed formulas, and real claims with pieces cut, doubled or swapped in."""

import re

ASSUME = (
    r"a > 0, \quad x \in \mathbb{R}, \quad 0 < p < 1, \quad n \in \mathbb{N}_0, \quad "
    r"k \in \mathbb{Z}, \quad y_i \in \mathbb{R}, \quad i \in \{1, \ldots, n\}, \quad f(x) > 0"
)
LEAVES = ["a", "x", "p", "n", "k", "0", "1", "2", "0.5", "y_i", "y_n", r"\pi", "e", "x", "k"]
SHAPES = [
    *(r"(@ + @)", r"(@ - @)", r"(@)(@)", r"\frac{@}{@}", r"(@)^{@}", r"(@)^2", r"(@ - @)"),
    *(r"\sqrt{@}", r"\log(@)", r"e^{@}", r"\left|@\right|", r"\Gamma(@)", r"(@)!", r"\sin(@)"),
    *(r"\binom{@}{@}", r"\max(@, @)", r"\mathbb{1}[@ < @]", r"\lfloor @ \rfloor", r"f(@)"),
    *(r"(\sum_{i=1}^n @)", r"(\prod_{k=1}^n @)", r"(\sum_{k=0}^\infty @)", r"\Phi(@)"),
    *(r"(\int_0^1 @ \, dx)", r"(\int_{@}^\infty @ \, dx)", r"(\frac{d}{dx} @)", r"\psi(@)"),
    *(r"(\lim_{x \to \infty} @)", r"(\lim_{x \to 0} @)", r"\left[@\right]_{x=0}^{@}"),
]
SCRAPS = [*r"{ } ^ _ ( ) [ ] | & \\ , . = ! ' - \left \right \frac \sum \int \text".split(), "d"]  # noqa: SIM905
SCRAPS += [r"\infty", r"\begin{cases}", r"\end{cases}", r"\sim", r"\in", r"\ldots", "{}", "()"]


def formula(random, depth):
    if not depth or random.random() < 0.2:
        return random.choice(LEAVES)
    return re.sub("@", lambda _: formula(random, depth - 1), random.choice(SHAPES))


def damaged(random, tex):
    pieces = re.findall(r"\\[a-zA-Z]+ ?|\\.|.", tex)
    for _ in range(random.randint(1, 3)):
        at = random.randrange(len(pieces) + 1)
        new = random.choice([[], [], [random.choice(SCRAPS) + " "], pieces[at : at + 2] * 2])
        pieces[at : at + random.choice((0, 1, 1, 3))] = new
    return "".join(pieces)
