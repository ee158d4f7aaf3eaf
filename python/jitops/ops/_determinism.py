import warnings
from typing import Any


def may_add_in_any_order(operator: str, argument: str, grad: Any) -> bool:
    """Refuses, as torch's own operators do, to add atomically in deterministic mode, unless it only warns."""
    import torch

    if not (grad.is_cuda and torch.are_deterministic_algorithms_enabled()):
        return False
    problem = f"{operator}: the {argument}'s gradient does not have a deterministic implementation on a GPU"
    if not torch.is_deterministic_algorithms_warn_only_enabled():
        raise RuntimeError(
            f"{problem}; pass warn_only=True to torch.use_deterministic_algorithms, or detach the {argument}"
        )
    warnings.warn(problem, stacklevel=2)
    return True
