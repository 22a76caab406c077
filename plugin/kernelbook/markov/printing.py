"""Terms as TeX, and TeX as plain text for messages."""

import re
import unicodedata
from contextlib import suppress

from kernelbook.markov.terms import (
    Box,
    Cocopy,
    Codiscard,
    Compose,
    Conditional,
    Copy,
    Discard,
    Identity,
    Named,
    Swap,
    Tensor,
    Term,
)

GREEK = dict(
    zip(
        "alpha beta gamma delta epsilon varepsilon zeta eta theta vartheta iota kappa lambda mu "  # noqa: SIM905
        "nu xi pi rho sigma tau upsilon phi varphi chi psi omega "
        "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega".split(),
        "αβγδϵεζηθϑικλμνξπρστυϕφχψωΓΔΘΛΞΠΣΥΦΨΩ",
        strict=True,
    )
)
SIGNS = {"otimes": "⊗", "nabla": "∇", "dagger": "†", "mid": "|", "circ": "∘", "to": "→"}
_FONTS = {
    "mathbf": "BOLD",
    "mathsf": "SANS-SERIF",
    "mathcal": "SCRIPT",
    "mathscr": "SCRIPT",
    "mathbb": "DOUBLE-STRUCK",
    "mathfrak": "FRAKTUR",
}
_SYMBOLS = {Identity: r"\mathrm{id}", Copy: r"\Delta", Discard: "{!}"}
_DUALS = {Cocopy: r"\nabla", Codiscard: r"\text{¡}"}


def plain(tex: str) -> str:
    """TeX as one would type it in a message: `\\Delta_{X}` is `Δ_X`."""
    text = re.sub(r"\\(?:(math[a-z]+)|text|operatorname)\{([^{}]*)\}", _in_font, tex)
    text = re.sub(r"\\([A-Za-z]+)", lambda m: GREEK.get(m[1]) or SIGNS.get(m[1], m[0]), text)
    return re.sub(r"(?<![A-Za-z])\{(.)\}", r"\1", text)


def _in_font(styled: re.Match[str]) -> str:
    """A letter keeps its font, since X and 𝒳 are different names."""
    font, text = styled.groups()
    if font in _FONTS and re.fullmatch("[A-Za-z]", text):
        letter = f"{'CAPITAL' if text.isupper() else 'SMALL'} {text}"
        # Letters such as ℝ and ℭ were in Unicode before the rest, under shorter names.
        for style in (f"MATHEMATICAL {_FONTS[font]}", _FONTS[font], "BLACK-LETTER"):
            with suppress(KeyError):
                return unicodedata.lookup(f"{style} {letter}")
    return text


def term_tex(term: Term) -> str:
    pieces: list[str] = []
    pending: list[Term | str] = [term]
    while pending:
        match part := pending.pop():
            case str():
                pieces.append(part)
            case Compose():
                pending += [*_grouped(part.second, Tensor), " ; ", *_grouped(part.first, Tensor)]
            case Tensor():
                pending += _grouped(part.right, Compose)
                pending += [r" \otimes ", *_grouped(part.left, Compose)]
            case Conditional():
                pieces.append(rf"\mathrm{{Condit}}_{{{part.given.tex},{part.cod.tex}}}(")
                pending += [")", part.joint]
            case Box() | Named():
                pieces.append(part.name)
            case Swap():
                pieces.append(rf"\sigma_{{{part.left.tex},{part.right.tex}}}")
            case Cocopy() | Codiscard():
                pieces.append(f"{_DUALS[type(part)]}_{{{part.cod.tex}}}")
            case _:
                pieces.append(f"{_SYMBOLS[type(part)]}_{{{part.dom.tex}}}")
    return "".join(pieces)


def _grouped(term: Term, kind: type[Term]) -> list[Term | str]:
    return [")", term, "("] if isinstance(term, kind) else [term]
