"""Adds a page to `nav` by inserting text, so that comments and layout stay as they are."""

from collections.abc import Iterator

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode


def with_page(config: str, page: str) -> tuple[str, int]:
    """The new text, and how many navigations list the page: the site's, and each language's."""
    root = yaml.compose(config)
    navs = list(_navs(root)) if root else []
    for nav in sorted(set(navs), key=lambda nav: -nav.start_mark.index):  # an alias is edited once
        if page not in (node.value for node in _nodes(nav) if isinstance(node, ScalarNode)):
            config = _append(config, nav, page)
    return config, len(navs)


def _navs(root: Node) -> Iterator[SequenceNode]:
    for node in _nodes(root):
        if isinstance(node, MappingNode):
            values = {key.value: value for key, value in node.value if isinstance(key, ScalarNode)}
            nav = values.get("nav")
            if isinstance(nav, SequenceNode) and (node is root or "locale" in values):
                yield nav


def _nodes(node: Node) -> Iterator[Node]:
    yield node
    for child in _children(node):
        yield from _nodes(child)


def _children(node: Node) -> list[Node]:
    if isinstance(node, MappingNode):
        return [value for _, value in node.value]
    return list(node.value) if isinstance(node, SequenceNode) else []


def _append(config: str, nav: SequenceNode, page: str) -> str:
    if nav.flow_style:
        at = nav.value[-1].end_mark.index if nav.value else nav.end_mark.index - 1
        return f"{config[:at]}{', ' * bool(nav.value)}{page}{config[at:]}"
    # A block's own end lies past any comments that follow it, so take that of its last value.
    last: Node = nav
    while _children(last) and not getattr(last, "flow_style", False):
        last = _children(last)[-1]
    newline = "\r\n" if "\r\n" in config else "\n"
    end = (config + newline).index(newline, max(last.end_mark.index - len(newline), 0))
    dash = config.rindex("-", 0, nav.value[0].start_mark.index)
    indent = dash - config.rfind("\n", 0, dash) - 1
    return f"{config[:end]}{newline}{' ' * indent}- {page}{config[end:]}"
