"""jitops.op."""

import sys
import threading
from collections.abc import Callable, Sequence
from typing import Any

from jitops import _native
from jitops._authoring.derivative import BackwardPass
from jitops._authoring.sources import Source, encoded, native_source
from jitops._frameworks import Derivative, Operator

Sizes = str | int | Sequence[str | int]


def op(
    signature: str,
    body: Source,
    *,
    over: str | None = None,
    backward: Source | Callable[..., Any] | None = None,
    backward_over: str | None = None,
    helpers: Source | Sequence[Source] = (),
    grid: Sizes | None = None,
    block: Sizes | None = None,
    shared_memory: str | int | None = None,
    backward_grid: Sizes | None = None,
    backward_block: Sizes | None = None,
    backward_shared_memory: str | int | None = None,
) -> "UserOperator":
    """Declares an operator, which compiles at its first call. docs/kernels.md is the guide.

    Args:
        signature: Such as `"scale(x: T[N, C], w: T[C], bias: float = 0) -> (y: T[N, C])"`.
        body: CUDA statements, or the path of a file of them, such as `"y(n, c) = x(n, c) * w(c) + bias;"`.
        over: The indices, with one thread for each combination. They span the first output unless given extents,
            as in `"n: N, i: H // 2"`. The default is that output's sizes in lower case.
        backward: Statements that read `grad_y` for an output `y`, and write `grad_x` for an input `x`. Or else a
            function, such as `lambda grad_y, x, w: (grad_y * w, (grad_y * x).sum(0))`, which takes what its
            parameters name and returns the float inputs' gradients.
        helpers: Functions and types for the bodies to use, as text or the paths of files.
        grid: Instead of `over`, the blocks to launch: up to three sizes in the signature's terms.
        block: With `grid`, the threads of a block.
        shared_memory: With `grid`, the bytes of `extern __shared__` memory.

    The backward pass is launched as the forward one is, except as the other `backward_` arguments say.
    """
    caller = sys._getframe(1)

    def native_pass(name: str, source: Source, *settings: Sizes | None) -> Any:
        return native_source(name, source, caller), *map(_sizes_text, settings)

    backward_settings = (backward_over, backward_grid, backward_block, backward_shared_memory)
    if (backward is None or callable(backward)) and any(setting is not None for setting in backward_settings):
        raise ValueError("jitops.op: the backward_ arguments need a backward body")
    sources: Any = helpers if isinstance(helpers, (list, tuple)) else [helpers]
    return UserOperator(
        encoded("signature", signature),
        native_pass("body", body, over, grid, block, shared_memory),
        backward if backward is None or callable(backward) else native_pass("backward", backward, *backward_settings),
        [native_source("helpers", source, caller) for source in sources],
    )


class UserOperator:
    """Takes the signature's inputs, by position or by name, and returns its output or a tuple of several."""

    def __init__(self, *definition: Any) -> None:
        self._definition = definition
        self._operator = _define(*definition)
        inputs = self._operator.native.description["inputs"]
        self._names = tuple(each["name"] for each in inputs)
        self._defaults = {
            each["name"]: default
            for each, default in zip(inputs, self._operator.defaults, strict=True)
            if each.get("optional") or default is not None
        }

    def __call__(self, /, *arguments: Any, **named: Any) -> Any:
        if named or len(arguments) != len(self._names):
            arguments = self._in_order(arguments, named)
        return self._operator.__call__(*arguments)  # quicker than a call of the object itself

    def __repr__(self) -> str:
        return f"<jitops.op {' '.join(self._definition[0].decode().split())}>"

    def __reduce__(self) -> tuple[Any, ...]:
        # Saved models hold this class's path and its arguments, so both must stay as they are.
        return UserOperator, self._definition

    @property
    def torch_op(self) -> Any:
        """The operator as it stands in `torch.ops.jitops`, for `torch.library.opcheck` and the like."""
        import torch  # importing it registers every operator

        return getattr(torch.ops.jitops, self._operator.torch_name).default

    def _in_order(self, arguments: tuple[Any, ...], named: dict[str, Any]) -> tuple[Any, ...]:
        label, rest = self._operator.name, self._names[len(arguments) :]
        if len(arguments) > len(self._names):
            raise TypeError(f"{label}: expected at most {len(self._names)} arguments, got {len(arguments)}")
        for name in named:
            if name not in rest:
                raise TypeError(
                    f"{label}: " + (f"{name} is given twice" if name in self._names else f"no argument is named {name}")
                )
        for name in rest:
            if name not in named and name not in self._defaults:
                raise TypeError(f"{label}: the argument {name} is missing")
        return (*arguments, *[named[name] if name in named else self._defaults[name] for name in rest])


def _sizes_text(sizes: Sizes | None) -> bytes | None:
    if sizes is None:
        return None
    return encoded("a size", ", ".join(map(str, sizes if isinstance(sizes, (list, tuple)) else [sizes])))


def _define(signature: bytes, body: Any, backward: Any, helpers: list[Any]) -> Operator:
    if not callable(backward):
        forward, backward_pass = _native.define(signature, body, backward, helpers)
        with _connecting:
            derivative = BackwardPass(forward.description, _connect(backward_pass)) if backward_pass else None
            return _connect(forward, derivative)

    from jitops._authoring.backward_function import BackwardFunction, identity_of  # it is slow to import inspect

    with _connecting:
        # As a comment among the helpers, the function changes the operator's name and not its kernel.
        comment = f"// backward {_native.hash_bytes(identity_of(backward).encode(errors='replace'))}".encode()
        forward, _ = _native.define(signature, body, None, [*helpers, (comment, None, 0)])
        return _connect(forward, BackwardFunction(forward.description, backward))


def _connect(native: _native.Operator, derivative: Derivative | None = None) -> Operator:
    """torch takes a name once. The same definition may come from another line, though, which errors must then show."""
    name = native.description["name"]
    if name not in _connected:
        _connected[name] = Operator(native, derivative)
    _connected[name].native = native
    return _connected[name]


_connected: dict[str, Operator] = {}
_connecting = threading.Lock()
