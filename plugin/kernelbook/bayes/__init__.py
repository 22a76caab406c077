"""The kernel method: multiply, drop the constants, and recognise what is left."""

from kernelbook.bayes.families.continuous import *  # noqa: F403
from kernelbook.bayes.families.discrete import *  # noqa: F403
from kernelbook.bayes.named import named_density  # noqa: F401
