"""Autograd for a pooling that is linear in its input: it and its backward pass are each other's derivative."""

from collections.abc import Sequence
from typing import Any

from jitops._frameworks import Derivative, Operator
from jitops.ops._arguments import is_channels_last


def linear_pooling(name: str) -> Operator:
    """Defines two operators, and returns the first:

    name(input, boxes, output_height, output_width, *settings, channels_last)
    name_backward(grad_output, boxes, batch, height, width, *settings, channels_last)
    """

    def saved(tensor: Any, boxes: Any, settings: Sequence[Any]) -> dict[str, Any]:
        return {"boxes": boxes, "shape": tensor.shape, "settings": (*settings, is_channels_last(tensor))}

    def spread(grad: Any, boxes: Any, shape: Sequence[int], settings: Sequence[Any]) -> dict[str, Any]:
        return {"input": backward(grad, boxes, shape[0], *shape[2:], *settings)}

    def pool(grad: Any, boxes: Any, shape: Sequence[int], settings: Sequence[Any]) -> dict[str, Any]:
        return {"grad_output": forward(grad, boxes, *shape[2:], *settings)}

    forward = Operator(name, Derivative(lambda input, boxes, *rest: saved(input, boxes, rest[2:-1]), spread))
    backward = Operator(f"{name}_backward", Derivative(lambda grad, boxes, *rest: saved(grad, boxes, rest[3:-1]), pool))
    return forward
