"""`x_1, \\ldots, x_n > 0` is taken of the whole family only if a step names no other member."""

from dataclasses import replace

from kernelbook.algebra.context import Context, Relation, Step, is_generic
from kernelbook.algebra.proving.prover import proves
from kernelbook.algebra.reading.names import Listed, Names
from kernelbook.algebra.tree import BINDERS, Node, compare, sym

_COUNTING = ("sum", "prod", "greatest", "least")


def within_lists(step: Step, names: Names) -> Step:
    context = step.context
    if not names.listed:
        return step
    near = context.about(step.relation.free).facts
    parts = [
        step.relation.left,
        step.relation.right,
        *(f.condition for f in near if not f.patterns),
    ]

    def overruns(family: str, listed: Listed) -> bool:
        return not all(_stays(part, family, listed, context) for part in parts)

    narrowed = {
        fact: listed.guarded
        for fact, listed in names.listed.items()
        if fact in near and any(overruns(member.data, listed) for member in fact.patterns)
    }
    return step._replace(
        context=replace(context, facts=[narrowed.get(f, f) for f in context.facts])
    )


def _stays(node: Node, family: str, listed: Listed, context: Context) -> bool:
    """Whether each of the family's members in a formula is one of those listed."""
    if family not in node.free:
        return True
    if node.op == "item" and node.data == family:
        index = node.args[-1]
        if is_generic(index) or index in (listed.low, listed.high):
            return True
        ends = Relation(listed.low, "<=", index), Relation(index, "<=", listed.high)
        return all(proves(context, end) for end in ends)
    contexts = [context] * len(node.args)
    if node.op in BINDERS:
        contexts[0] = context.binding([node.data], [node.data] * (node.op in _COUNTING))
        if node.op in _COUNTING:
            index, (low, high) = sym(node.data), node.args[1:]
            contexts[0] = contexts[0].given(compare(low, "<=", index), compare(index, "<=", high))
    return all(
        _stays(arg, family, listed, inner) for arg, inner in zip(node.args, contexts, strict=True)
    )
