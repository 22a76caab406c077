"""Definite integrals: Gaussian, Gamma and Beta kernels, or an antiderivative that is verified."""

from collections.abc import Iterator
from contextlib import suppress

from kernelbook.algebra import tree
from kernelbook.algebra.derivative import derivative
from kernelbook.algebra.proving import forms, oracle
from kernelbook.algebra.proving.bridge import known, opened
from kernelbook.algebra.proving.elementary import exponential, logarithm, power
from kernelbook.algebra.proving.forms import (
    HALF,
    ONE,
    PI,
    ZERO,
    Form,
    Stuck,
    add,
    apart,
    mul,
    of,
    polynomial,
    terms,
)
from kernelbook.algebra.proving.limits import end_value, is_continuous
from kernelbook.algebra.proving.scope import (
    Rule,
    Scope,
    Split,
    bind,
    end_of,
    infinity,
    is_infinite,
)
from kernelbook.algebra.proving.signs import NEG, NONNEG, NONZERO, POS, SINGLE
from kernelbook.algebra.proving.signs import ZERO as NIL
from kernelbook.algebra.tree import Node, gamma, substitute, sym

MAX_LOGS = 4


def _between(scope: Scope, low: Form, high: Form, mask: int = POS) -> Scope:
    inner = scope.inner()
    if not is_infinite(low):
        inner.assume(inner.x - low, mask)
    if not is_infinite(high):
        inner.assume(high - inner.x, mask)
    return inner


def _order(scope: Scope, low: Form, high: Form) -> int:
    """The sign of high - low."""
    if is_infinite(low) or is_infinite(high):
        gap = is_infinite(high) - is_infinite(low)
        if not gap:
            raise Stuck
        return POS if gap > 0 else NEG
    sign = scope.settled(high - low)
    if sign not in SINGLE:
        raise Stuck
    return sign


def _integral(scope: Scope, node: Node) -> Form:
    low, high = end_of(scope, node.args[1]), end_of(scope, node.args[2])
    with suppress(Stuck), scope.unsplit():
        if not (is_infinite(low) or is_infinite(high) or scope.sign(high - low) in SINGLE):
            return _unordered(scope, node, low, high)
    order = _order(scope, low, high)
    if order == NIL:
        return ZERO
    return _interval(scope, node, low, high) if order != NEG else -_interval(scope, node, high, low)


def _unordered(scope: Scope, node: Node, low: Form, high: Form) -> Form:
    """With an integrand that is continuous on the whole line, the order of the ends is moot."""
    line = scope.inner()
    body = line.body(node)
    if not is_continuous(body, line.variable):
        raise Stuck
    with suppress(Stuck):
        return add(_gaussian(scope, line, term, low, high) for term in terms(body))
    with suppress(Stuck):
        return _by_antiderivative(scope, line, body, low, high)
    return bind("int", body, line.variable, low, high)


def _interval(scope: Scope, node: Node, low: Form, high: Form) -> Form:
    inner = _between(scope, low, high)
    try:
        constant, varying = apart(inner.body(node), inner.variable)
        return constant * _integrate(scope, inner, varying, low, high) if constant else ZERO
    except Split as split:
        if split.variable != inner.variable:
            raise
        root = split.form
    if _order(scope, low, root) != POS or _order(scope, root, high) != POS:
        raise Stuck
    return _interval(scope, node, low, root) + _interval(scope, node, root, high)


def _integrate(scope: Scope, inner: Scope, form: Form, low: Form, high: Form) -> Form:
    """A sum may be integrated term by term if each term converges."""
    with suppress(Stuck):
        return _kernel(scope, inner, form, low, high)
    parts = [apart(term, inner.variable) for term in terms(form)]
    with suppress(Stuck):
        if len(parts) > 1:
            return add(c * _kernel(scope, inner, part, low, high) for c, part in parts)
    with suppress(Stuck):
        return _by_antiderivative(scope, inner, form, low, high)
    return add(c * _unevaluated(scope, inner, part, low, high, len(parts)) for c, part in parts)


def _unevaluated(scope: Scope, inner: Scope, form: Form, low: Form, high: Form, parts: int) -> Form:
    """An integral stays as it is if it is assumed to converge, or is proper."""
    name, attempt = inner.variable, scope.attempt
    whole = bind("int", form, name, low, high)
    if attempt.trusting and parts == 1:
        attempt.convergent.add(whole)
    if whole not in attempt.convergent:
        if is_infinite(low) or is_infinite(high) or not is_continuous(form, name):
            raise Stuck
        with scope.unsplit():
            _between(scope, low, high, NONNEG).normal(opened(form, name))
    scope.hint(whole, lambda: POS if inner.sign(form) == POS else POS | NIL | NEG)
    return scope.rewritten(whole)


def _kernel(scope: Scope, inner: Scope, form: Form, low: Form, high: Form) -> Form:
    name = inner.variable
    if not is_continuous(form, name):
        raise Stuck
    with suppress(Stuck):
        return _gaussian(scope, inner, form, low, high)
    with suppress(Stuck):
        return _erlang(scope, form, name, low, high)
    for places in _substitutions(scope, form, name, low, high):
        with suppress(Stuck):
            total = []
            for place, direction in places:
                half_line = _between(scope, ZERO, infinity(1))
                moved = substitute(opened(form, name), {sym(name): place})
                body = half_line.normal(moved * derivative(place, name) * direction)
                try:
                    total.append(_mellin(scope, half_line, body))
                except Stuck:
                    total.append(_gaussian(scope, half_line, body, ZERO, infinity(1)))
            scope.note("kernels")
            return add(total)
    raise Stuck


def _substitutions(
    scope: Scope, form: Form, name: str, low: Form, high: Form
) -> Iterator[list[tuple[Node, int]]]:
    """Monotone maps of (0, ∞) that together cover the range, each with its direction."""
    u, a, b = sym(name), known(low), known(high)
    if is_infinite(low) and is_infinite(high):
        centres = [
            -parts[1] / parts[2] / 2
            for atom in forms.everything(form)
            if atom.op == "add" and len(parts := polynomial(of(atom), name) or []) == 3
            if scope.sign(parts[2]) in (POS, NEG)
        ]
        for centre in dict.fromkeys([*centres, ZERO]):
            yield [(known(centre) + u, 1), (known(centre) - u, -1)]
        yield [(tree.log(u), 1)]
    elif is_infinite(high):
        yield [(a + u, 1)]
        if not low:
            yield [(tree.exp(u), 1), (tree.exp(-u), -1)]
        elif scope.sign(low) == POS:
            yield [(a * tree.exp(u), 1)]
        yield [(a + tree.log(u + 1), 1)]
    elif is_infinite(low):
        yield [(b - u, -1)]
    else:
        yield [((a + b * u) / (u + 1), 1)]
        if not low:
            yield [(b * tree.exp(-u), -1)]
            if high == PI / 2:
                yield [(Node("atan", u), 1)]
            for atom in forms.everything(form):
                with suppress(Stuck):
                    if atom.op == "add" and scope.sign(p := _binomial(of(atom), name)[2]) == POS:
                        yield [(b * (u / (u + 1)) ** known(p**-1), 1)]


def _binomial(form: Form, name: str) -> tuple[Form, Form, Form]:
    """c, d and p, where the form is c + d x^p."""
    steady = add(term for term in terms(form) if name not in term.free)
    return steady, *forms.as_power(form - steady, name)


def _mellin(scope: Scope, inner: Scope, form: Form) -> Form:
    """∫ over (0, ∞) of u^(s-1) times exp(-b u^p) or (c + d u^p)^-r, times logarithms and sums."""
    name, u = inner.variable, inner.x
    constant, varying = apart(form, name)
    sums = {base for base, _ in varying.powers if name in base.free and base != u}
    sums |= {of(atom) for atom, count in varying.atoms if atom.op == "add" and count < 0}
    if len(sums) > 1:
        raise Stuck
    base = sums.pop() if sums else None
    r, decay, rest = ZERO, ZERO, []
    for atom, count in varying.atoms:
        if base and of(atom).unit == base.unit:
            constant, r = constant * base**-count * of(atom, count), r - count
        else:
            rest.append(of(atom, count))
    for root, exponent in varying.powers:
        if name not in root.free:
            decay -= exponent if root == forms.E else exponent * logarithm(scope, root)
        elif root == base and name not in exponent.free:
            r -= exponent
        else:
            rest.append(forms.raised(root, exponent))
    s, order = sym("§s"), sym("§r")
    if base and not decay:
        c, d, p = _binomial(base, name)
        scope.require(c, POS)
        scope.require(d, POS)
        share = s / known(p)
        formula = (known(c) / known(d)) ** share / known(c) ** order
        formula *= gamma(share) * gamma(order - share) / gamma(order)
    elif decay and not base:
        b, p = forms.as_power(decay, name)
        scope.require(b, POS)
        formula = gamma(s / known(p)) / known(b) ** (s / known(p))
    else:
        raise Stuck
    total = []
    for term in terms(mul(rest)):
        weighted, logs = formula, 0
        for atom, count in term.atoms:
            if atom.op == "log" and atom.args[0] in (u, base) and count > 0:
                logs, term = logs + count, term / of(atom, count)
                if logs > MAX_LOGS:
                    raise Stuck
                for _ in range(count):
                    by_u = atom.args[0] == u
                    weighted = (
                        derivative(weighted, s.data) if by_u else -derivative(weighted, order.data)
                    )
        weight, degree = forms.as_power(term, name)
        scope.require(p, NONZERO)
        scope.require((degree + 1) / p, POS)
        if base:
            scope.require(r - (degree + 1) / p, POS)
        values = {s: known(degree + 1), order: known(r)}
        total.append(weight * scope.normal(substitute(weighted / Node("abs", known(p)), values)))
    return constant * add(total)


def _gaussian(scope: Scope, inner: Scope, form: Form, low: Form, high: Form) -> Form:
    """A polynomial times e to a polynomial of degree at most 2, between any limits."""
    name = inner.variable
    constant, varying = apart(form, name)
    if any(name in base.free or base == forms.MINUS_ONE for base, _ in varying.powers):
        raise Stuck
    factor = Form(ONE.coef, (), varying.powers)
    parts, exponent = polynomial(varying / factor, name), polynomial(logarithm(scope, factor), name)
    if parts is None or exponent is None or len(exponent) > 3:
        raise Stuck
    if len(exponent) > 1:
        scope.require(exponent[-1], NEG if len(exponent) == 3 else NONZERO)
    # Find q and a constant with parts = q' + q exponent' + constant.
    slope = [part * degree for degree, part in enumerate(exponent)][1:]
    parts, q = list(parts), {}
    for degree in range(len(parts) - 1, len(slope) - 2, -1) if slope else ():
        k = degree - len(slope) + 1
        q[k] = parts[degree] / slope[-1]
        for j, part in enumerate(slope):
            parts[k + j] -= q[k] * part
        if k:
            parts[k - 1] -= q[k] * k
    if not slope:
        q = {degree + 1: part / (degree + 1) for degree, part in enumerate(parts)}

    def at(end: Form) -> Form:
        far = is_infinite(end)
        if far and len(exponent) < 3:
            scope.require(exponent[-1] * far if slope else ONE, NEG)
        value = ZERO
        if not far:
            height = exponential(add(part * end**k for k, part in enumerate(exponent) if k))
            value = add(part * end**k if k else part for k, part in q.items()) * height
        if len(exponent) == 3 and parts[0]:
            a, centre = -exponent[2], -exponent[1] / exponent[2] / 2
            width = power(scope, a, HALF)
            erf = ONE * far if far else scope.normal(tree.erf(known(width * (end - centre))))
            area = power(scope, PI, HALF) / width * exponential(a * centre**2)
            value += parts[0] * area * erf / 2
        return value

    result = constant * (at(high) - at(low))
    scope.note("kernels" if slope else "antiderivative")
    return result


def _erlang(scope: Scope, form: Form, name: str, low: Form, high: Form) -> Form:
    """x^k exp(-b x) for whole k has a Poisson sum as its tail."""
    decay = dict(form.powers).get(forms.E, ZERO)
    constant, k = forms.as_power(form / exponential(decay), name)
    rate, degree = forms.as_power(-decay, name)
    if (
        degree != ONE
        or not scope.is_whole(k)
        or is_infinite(low)
        or (is_infinite(high) and not low)
    ):
        raise Stuck
    scope.require(k, NONNEG)
    scope.require(rate, POS)
    j = sym("§j")

    def tail(end: Form) -> Form:
        if is_infinite(end) or not end:
            return ZERO if end else ONE
        poisson = known(rate * end) ** j * tree.exp(known(-rate * end)) / gamma(j + 1)
        return scope.normal(Node("sum", poisson, tree.ZERO, known(k), data=j.data))

    scale = scope.normal(gamma(known(k + 1)) / known(rate) ** known(k + 1))
    return constant * scale * (tail(low) - tail(high))


def _by_antiderivative(scope: Scope, inner: Scope, form: Form, low: Form, high: Form) -> Form:
    name = inner.variable
    if not is_continuous(form, name):
        raise Stuck
    for guess in _guesses(inner, form):
        with suppress(Stuck):
            primitive = inner.normal(guess)
            if is_continuous(primitive, name) and not inner.slope(primitive, name) - form:
                result = end_value(scope, primitive, name, high, -1)
                result -= end_value(scope, primitive, name, low, 1)
                scope.note("antiderivative")
                return result
    raise Stuck


def _guesses(inner: Scope, form: Form) -> Iterator[Node]:
    """Substitution in its plainest shapes, and then whatever SymPy suggests."""
    name = inner.variable
    constant, varying = apart(form, name)
    factors = [of(atom) for atom, _ in form.atoms] + [base for base, _ in form.powers]
    shapes = [known(form * f) for f in (*factors, inner.x) if name in f.free and f != forms.E]
    shapes += [tree.log(Node("abs", known(of(atom)))) for atom, count in form.atoms if count == -1]
    shapes += [known(Form(ONE.coef, (), (pair,))) for pair in form.powers]
    for shape in shapes:
        with suppress(Stuck):
            with inner.unsplit():
                candidate = inner.normal(shape)
                slope = inner.slope(candidate, name)
            weight, shape_of_slope = apart(slope, name)
            if shape_of_slope == varying:
                yield known(candidate * constant) / known(weight)
    with suppress(Stuck):
        yield oracle.antiderivative(inner, form)


RULES: dict[str, Rule] = {"int": _integral}
