import pytest

from algebra.cases import CASES
from kernelbook.document import KernelbookError


@pytest.mark.parametrize("case", CASES, ids=[case.id for case in CASES])
def test_verdict(case):
    if case.expected == "error":
        with pytest.raises(KernelbookError):
            case.check()
    else:
        claim = case.check(timeout=120)
        assert claim.verdict == case.expected, claim.message
