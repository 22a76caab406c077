import pytest

from kernelbook import KernelbookError
from kernelbook.markov import Box, Object, Theory

TYPES = r"""s : I \to \Theta, \quad M, N : \Theta \to X, \quad f_1 : X \to Y,
    \quad p : I \to X \otimes Y, \quad w : I \to X \otimes Y \otimes Z, \quad e : X \to X"""
T = r"s ; \Delta_{\Theta} ; (\mathrm{id}_{\Theta} \otimes M) ; \sigma_{\Theta,X}"


@pytest.fixture
def theory():
    return Theory(TYPES)


@pytest.mark.parametrize(
    "source",
    [
        r"s;\Delta_\Theta;(\mathrm{id}_\Theta\otimes M);\sigma_{\Theta,X}",
        "s ; Δ_Θ ; (id_Θ ⊗ M) ; σ_{Θ,X}",
        "s ； Δ ； （id ⊗ M） ； σ",
        r"s \,;\, \Delta \;;\; \left( \operatorname{id} \otimes M \right) \mathbin{;} \sigma",
        r"\sigma \circ \bigl(\text{id} \otimes M\bigr) \circ \Delta \circ s",
        r"s ; \mathrm{copy} ; [1_\Theta \otimes M] ; \mathrm{X}_{\Theta, X}",
        r"s ; \Delta ; ({\rm id} \otimes \textcolor{likelihood}{M}) ; \sigma^{-1}_{X,\Theta}",
        r"\underbrace{s ; \Delta ; (\Theta \otimes M)}_{\text{joint}} ; \sigma % the swap",
        "\\begin{aligned} & s ; \\Delta \\\\[2pt]\n & \\quad ; (\\mathrm{id_\\Theta} \\otimes M) "
        "; \\sigma \\end{aligned}",
    ],
)
def test_spellings_of_one_term(theory, source):
    assert theory.term(source).tex == T


@pytest.mark.parametrize(
    ("source", "meaning"),
    [
        ("f₁", "f_{1}"),
        (r"e ; e \otimes id_I ; e", r"e ; (e \otimes id_I) ; e"),
        (r"{p ; e} \otimes id_Y", r"p ; (e \otimes id_Y)"),  # the reader cannot see braces
        (r"\Delta_{X \otimes Y}", r"(Δ_X ⊗ Δ_Y) ; (id ⊗ σ_{X,Y} ⊗ id)"),
        (r"\mathrm{Marg}_{I,(X,Y)}^2(p)", r"p ; ({!} \otimes id) ; \lambda_Y"),
        (r"Marg^{1}_{X \otimes Y, Z}(w)", r"w ; (id_{X \otimes Y} \otimes !)"),
        ("w_{Z,X}", r"w ; (id \otimes ! \otimes id) ; \sigma"),
        (r"p_{Y \mid X}", "Condit_{X,Y}(p)"),
        ("p_{|X}", "Condit(p)"),
        ("p_{X|Y}", r"Condit(p ; \sigma)"),
        ("w_{Z|X}", "Condit(w_{X,Z})"),
        (r"M^\dagger_s", f"Condit({T})"),
        (r"{f_1}^{\dagger}_{s;M}", "Convs(f_1, s ; M)"),
        (r"\alpha_{X,Y,Z} ; \alpha^{-1}", r"id_{X \otimes (Y \otimes Z)}"),
        (r"id_{X^{\otimes 2}}", r"id_X \otimes id_X"),
    ],
)
def test_abbreviations(theory, source, meaning):
    assert theory.term(source) == theory.term(meaning)


@pytest.mark.parametrize(
    "source",
    [
        r"M =_{s\text{-a.s.}} N",
        r"M =_s N.",
        r"M \overset{s}{=} N",
        r"M \underset{s\text{-a.s.}}{=} N",
        r"M \stackrel{s\text{-}\mathrm{a.s.}}{=} N",
        r"M = N \quad s\text{-a.s.}",
        r"M = N, \quad (s\text{-almost surely})",
        r"M = N \quad \text{($s$-a.s.)}",
        "M = N \\quad s-a.s.",
    ],
)
def test_almost_surely_is_never_dropped(theory, source):
    theory.assume(source)
    (hypothesis,) = theory.hypotheses
    assert hypothesis.almost_surely is theory.morphisms["s"]


@pytest.mark.parametrize(
    "source",
    [
        r"d : X \to Y \text{ deterministic}",
        r"d \colon X \rightarrow Y \quad \text{(deterministic)}",
        r"d : X \to Y, \quad d \text{ is deterministic}.",
        r"c, d \in \mathcal{C}(X, Y), \quad c, d \text{ は決定的}",
        "X, Y \\in |\\mathcal{C}| \\\\\nd : X → Y \\mbox{ in } C\nd \\text{ deterministic}",
    ],
)
def test_declarations(source):
    assert Theory(source).term("d") == Box("d", Object("X"), Object("Y"), deterministic=True)


def test_a_declared_name_wins_over_an_abbreviation():
    theory = Theory(r"p : I \to X \otimes Y, \quad p_X : I \to X, \quad \lambda : X \to X")
    assert theory.term("p_X") != theory.term("Marg^1(p)")
    assert theory.term(r"\lambda") != theory.term(r"\lambda_X")


def test_words_and_objects_can_be_named():
    theory = Theory(r"\text{予報} : 天気 \to \mathrm{Sign}, \quad coin : I \to \text{天気}")
    theory.define(r"W := 天気 \otimes Sign, \quad j : I \to W := coin ; Δ ; (id ⊗ 予報)")
    assert theory.check(r"j ; !_W = id_I")


@pytest.mark.parametrize(
    ("verb", "source", "line", "words"),
    [
        ("check", "s ; M\n ; M = s", 1, "`M` ends in X, but `M` starts from Θ"),
        ("check", "s ; M\n= s", 1, "the left is I → X, but the right is I → Θ"),
        ("check", r"M \; e = M", 0, "but found `e`"),
        ("check", "Me = M", 0, "write composition"),
        ("check", "M =\n K", 1, "`K` is not declared"),
        ("check", r"\mathrm{Conv}(M, s) = M", 0, "did you mean `Convs`"),
        ("check", r"M ; e \circ e = M", 0, "opposite directions"),
        ("check", r"w ; (id \otimes !) ; ! = id", 0, "give it a subscript"),
        ("check", r"\Delta ; \sigma = \Delta", 0, "give it a subscript"),
        ("check", "Marg^1(w) = w_X", 0, "name both parts"),
        ("check", "Marg(p) = p_X", 0, "which factor"),
        ("check", "Condit_{Y,X}(p) = f_1", 0, "takes a morphism I → Y ⊗ X"),
        ("check", r"Convs_{X,\Theta}(M, s) = M", 0, "takes a morphism X → Θ"),
        ("check", "Convs(s, M) = M", 0, "give the model first"),
        ("check", r"M^\dagger = M", 0, "depends on a prior"),
        ("check", "e^{-1} = e", 0, "not declared"),
        ("check", "e^2 = e", 0, "not declared"),
        ("check", r"(p ; (\Delta \otimes !))_X = p_X", 0, "more than once"),
        ("check", r"\sigma_X = id", 0, "takes 2"),
        ("check", r"M \times M = M", 0, r"\otimes"),
        ("check", r"M \neq N", 0, "expect=refuted"),
        ("check", "M =_p N", 0, "ends in X ⊗ Y"),
        ("check", "(M = N", 0, "`)`"),
        ("check", "M = {N", 0, "never closed"),
        ("check", "M = N ;", 0, "found nothing"),
        ("check", "M", 0, "`=`"),
        ("check", "", 0, "found nothing"),
        ("check", "(" * 500 + "M" + ")" * 500 + " = M", 0, "nest"),
        ("assume", r"M = N \quad \text{a.s.}", 0, "which state"),
        ("assume", r"M \overset{\text{a.s.}}{=} N", 0, "which state"),
        ("assume", r"M = N \quad \text{(if the prior is positive)}", 0, "words can only"),
        ("assume", r"h : XY \to Z", 0, "two readings"),
        ("assume", r"h : X^2 \to Z", 0, "power"),
        ("assume", r"M : X \to X", 0, "already stands for"),
        ("assume", r"X : Y \to Y", 0, "is an object"),
        ("assume", r"\Delta_X ; \nabla = e", 0, "co-Markov"),
        ("assume", "t := s", 0, "markov define"),
        ("define", "M = N", 0, "already stands for"),
        ("define", "t = t ; M", 0, "not declared"),
        ("define", "t = M = N", 0, "one `=`"),
        ("define", r"t : I \to X := s", 0, "its definition is I → Θ"),
    ],
)
def test_what_cannot_be_read_is_an_error_at_its_line(theory, verb, source, line, words):
    with pytest.raises(KernelbookError) as caught:
        getattr(theory, verb)(source)
    assert words in str(caught.value)
    assert caught.value.offset == line
