"""Writes the C++ twin of each case, by the rules that docs/cpp.md gives for the adapter's arguments."""

import inspect
import itertools
import json

import torch


def call_in_cpp(case):
    """Its tensors are t[0], t[1] and so on. Arguments after the last one given take the adapter's own defaults."""
    numbers = itertools.count()
    signature = inspect.signature(case.function)

    def spelled(value):
        if torch.is_tensor(value):
            return f"t[{next(numbers)}]"
        if isinstance(value, (list, tuple)):
            return f"{{{', '.join(map(spelled, value))}}}" if value else "Tensors()"
        return "std::nullopt" if value is None else json.dumps(value)

    args = [spelled(each) for each in case.args]
    given = signature.bind(*args, **{name: spelled(each) for name, each in case.kwargs.items()})
    parameters = list(signature.parameters.values())
    while parameters[-1].name not in given.arguments:
        parameters.pop()
    arguments = [given.arguments.get(each.name) or spelled(each.default) for each in parameters]
    return f"{case.function.__name__}({', '.join(arguments)})"


def write_calls(cases, path):
    """Rows of the table in tests/cpp/adapter/cases.cpp."""
    path.write_text("".join(f'CALL("{name}", {call_in_cpp(case)}),\n' for name, case in cases.items()))
