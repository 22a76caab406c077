"""The formal derivative of a tree. Where the result is defined, it is the derivative."""

from collections.abc import Callable

from kernelbook.algebra.tree import (
    HALF,
    PI,
    ZERO,
    Node,
    body_at,
    exp,
    gamma,
    infinite,
    joined,
    log,
    num,
)


class NoDerivative(Exception):
    pass


_OUTER: dict[str, Callable[[Node], Node]] = {
    "exp": exp,
    "log": lambda x: x**-1,
    "abs": lambda x: x / Node("abs", x),
    "gamma": lambda x: gamma(x) * Node("polygamma", ZERO, x),
    "erf": lambda x: exp(-(x**2)) * 2 / PI**HALF,
    "sin": lambda x: Node("cos", x),
    "cos": lambda x: -Node("sin", x),
    "atan": lambda x: (x**2 + 1) ** -1,
    "asin": lambda x: (1 - x**2) ** -HALF,
}


def derivative(node: Node, name: str) -> Node:
    """Integrals and series are differentiated term by term, which the caller must justify."""
    if name not in node.free:
        return ZERO
    op, args = node.op, node.args
    if op == "sym":
        return num(1)
    if op in _OUTER:
        return _OUTER[op](args[0]) * derivative(args[0], name)
    if op == "add":
        return Node("add", *(derivative(arg, name) for arg in args))
    if op == "mul":
        return joined(
            "add",
            [
                Node("mul", *args[:place], derivative(arg, name), *args[place + 1 :])
                for place, arg in enumerate(args)
                if name in arg.free
            ],
        )
    if op == "pow":
        base, power = args
        if name in power.free:
            return node * derivative(power * log(base), name)
        return power * base ** (power - 1) * derivative(base, name)
    if op == "polygamma" and name not in args[0].free:
        return Node(op, args[0] + 1, args[1]) * derivative(args[1], name)
    if op == "int" or (op == "sum" and name not in args[1].free | args[2].free):
        parts = [
            body_at(node, end) * derivative(end, name) * sign
            for end, sign in ((args[1], -1), (args[2], 1))
            if name in end.free and not infinite(end)
        ]
        if name != node.data and name in args[0].free:
            parts.append(node.with_args(derivative(args[0], name), *args[1:]))
        return joined("add", parts)
    raise NoDerivative
