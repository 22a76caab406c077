"""What can go wrong in a model."""

from kernelbook.document import KernelbookError


class ModelError(KernelbookError, ValueError):
    """Data that does not describe a space or a morphism."""


class UnknownOutcome(ModelError, KeyError):
    """A label that its space does not have."""

    __str__ = ModelError.__str__  # KeyError would put the message in quotes


class ImpossibleObservation(KernelbookError, ValueError):
    """A posterior was asked for an observation of probability zero."""

    def __init__(self, observation: str) -> None:
        super().__init__(
            f"the observation {observation} has probability zero, so it does not determine a "
            "posterior; check the observation, or use a prior and a model that allow it"
        )
        self.observation = observation


class TooLarge(KernelbookError, MemoryError):
    """A table that would not fit in memory."""
