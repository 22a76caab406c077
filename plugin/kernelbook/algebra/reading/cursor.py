"""A position in a run of tokens."""

from kernelbook.algebra.reading.tokens import Token, Unreadable


class Cursor:
    """`around` is blamed when the run ends too early."""

    def __init__(self, tokens: list[Token], around: Token) -> None:
        self.tokens, self.at = tokens, 0
        last = tokens[-1] if tokens else around
        self._end = Token("", "end", last.start, last.start)
        self.bars = 0  # absolute values that are open

    def peek(self, ahead: int = 0) -> Token:
        place = self.at + ahead
        return self.tokens[place] if place < len(self.tokens) else self._end

    def take(self) -> Token:
        token = self.peek()
        if token.kind == "end":
            raise Unreadable("the formula stops short here; complete it", token)
        self.at += 1
        return token

    def accept(self, *texts: str) -> Token | None:
        return self.take() if self.peek().text in texts else None

    def rest(self) -> list[Token]:
        return self.tokens[self.at :]

    def scripts(self) -> tuple[Token | None, Token | None]:
        """The subscript and the superscript, in either order."""
        below, above = self.accept("_"), self.accept("^")
        return below or self.accept("_"), above
