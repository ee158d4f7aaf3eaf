import pytest
import torch
import torch_linear_assignment
from torch_linear_assignment import _backend
from torch_linear_assignment.assignment import batch_linear_assignment_cpu as with_scipy

from packages.compare import FLOATS, assert_equal
from packages.watch import Watch

watch = Watch(_backend)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_both_directions_of_the_matching_are_scipys(dtype):
    cost = torch.rand(150, 7, 11, dtype=dtype)
    tasks, workers = _backend.batch_linear_assignment(cost.cuda())
    assert_equal(tasks, with_scipy(cost))
    assert_equal(workers, with_scipy(cost.mT))


def test_its_python_takes_more_workers_than_tasks():
    cost = torch.rand(3, 9, 4)
    assert _backend.has_cuda() is True
    assert_equal(torch_linear_assignment.batch_linear_assignment(cost.cuda()), with_scipy(cost))


def test_every_function_was_checked():
    watch.assert_complete(host_only=["has_cuda"])
