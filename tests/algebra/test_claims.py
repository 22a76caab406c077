import pytest

from algebra.cases import CASES
from kernelbook.document import KernelbookError

SETTLED = [case for case in CASES if case.expected != "false"]


@pytest.mark.parametrize("case", SETTLED, ids=[case.id for case in SETTLED])
def test_verdict(case):
    if case.expected == "error":
        with pytest.raises(KernelbookError):
            case.check()
    else:
        claim = case.check(timeout=120)
        assert claim.verdict == case.expected, claim.message
