import pytest
import torch


def with_gradients(function, arguments, grad, wanted):
    """The output, and the gradients of the arguments named in `wanted`, by name."""
    leaves = {name: arguments[name].detach().requires_grad_() for name in wanted}
    output = function(**arguments | leaves)
    gradients = torch.autograd.grad(output, list(leaves.values()), grad)
    return {"output": output.detach()} | dict(zip(wanted, gradients, strict=True))


def mapped(arguments, change):
    """Changes the floating-point tensors."""
    return {
        name: change(value) if torch.is_tensor(value) and value.is_floating_point() else value
        for name, value in arguments.items()
    }


def assert_refuses_atomics(function, arguments, grad, scattered, other):
    """In deterministic mode on a GPU, the gradient of `scattered` raises or warns, and that of `other` does not."""
    with pytest.raises(RuntimeError, match=f"{scattered}'s gradient does not have a deterministic implementation"):
        with_gradients(function, arguments, grad, [scattered])
    alone = with_gradients(function, arguments, grad, [other])
    torch.use_deterministic_algorithms(True, warn_only=True)
    with pytest.warns(UserWarning, match="does not have a deterministic implementation"):
        assert torch.equal(with_gradients(function, arguments, grad, [scattered, other])[other], alone[other])


def assert_compiles(function, make_arguments, wanted):
    """One graph, with symbolic sizes, gives eager results for both sizes."""
    torch.compiler.reset()
    compiled = torch.compile(function, fullgraph=True, dynamic=True, backend="aot_eager")
    for size in (7, 9):
        arguments, grad = make_arguments(size)
        torch.testing.assert_close(*(with_gradients(each, arguments, grad, wanted) for each in (compiled, function)))
