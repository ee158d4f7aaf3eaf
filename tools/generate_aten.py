"""Writes runtime/shims/torch/generated/: a thin C++ wrapper for each overload of each ATen operator, and AT_DISPATCH.

    PYTHONPATH=FOLDER python tools/generate_aten.py

FOLDER holds the `torchgen` package of torch 2.4.1. That is the oldest torch that jitops supports, and later ones keep
its schemas working, so what is generated from it runs on them all.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

import torchgen
from torchgen.api import cpp
from torchgen.api.types import CppSignature, CppSignatureGroup
from torchgen.context import native_function_manager
from torchgen.gen import parse_native_yaml
from torchgen.model import Argument, NativeFunction, Variant

OUTPUT = Path(__file__).resolve().parents[1] / "runtime/shims/torch/generated"

# Operators of other backends, of quantization and of named tensors, and those that only serve torch's tracers.
LEFT_OUT = re.compile(
    r"nested|quantiz|mkldnn|cudnn|mps_|miopen|fbgemm|^q_|^sym_|^int_repr|^to_padded_tensor|^align_|^choose_qparams"
    r"|_copy$(?<!^index_copy)(?<!^narrow_copy)|^normal_functional$"
)
UNSUPPORTED_TYPES = re.compile(r"Dimname|Storage|Stream|QScheme|Scalar\[\]")

# A private operator may change in any release, so only the long-lived ones that extensions call are kept.
PRIVATE = re.compile(
    r"_(unique2?|(log_)?softmax(_backward_data)?|cdist_(for|back)ward|values|indices|nnz|coalesced|unsafe_view"
    r"|sparse_coo_tensor_unsafe|sparse_mm|convolution|shape_as_tensor|index_put_impl|adaptive_avg_pool[23]d(_backward)?"
    r"|fft_(r2c|c2r|c2c)|int_mm|version|standard_gamma|fused_dropout|masked_scale|embedding_bag|weight_norm)"
)

# Written by hand, since they need no call to torch in the common case.
BY_HAND = {
    *("size.int", "stride.int", "is_floating_point", "is_complex", "is_signed", "contiguous", "set_data"),
    *("to.dtype", "to.device", "to.other", "requires_grad_"),
}
# The same, but only for the overload that takes TensorOptions.
BY_HAND_WITH_OPTIONS = {"empty.memory_format", "zeros", "empty_like", "zeros_like", "new_empty", "new_zeros"}
BY_HAND_WITH_OPTIONS |= {"to.dtype_layout"}

# torch::fft::rfft is at::fft_rfft, and so on.
NAMESPACES = ("fft", "linalg", "special")

# The dtypes of AT_DISPATCH_<family>, and how many more its _AND<n> forms may add.
INTEGRAL = ["Byte", "Char", "Int", "Long", "Short"]
FLOATING = ["Double", "Float"]
COMPLEX = ["ComplexDouble", "ComplexFloat"]
DISPATCH_FAMILIES = {
    "INTEGRAL_TYPES": (INTEGRAL, 2),
    "FLOATING_TYPES": (FLOATING, 5),
    "FLOATING_TYPES_AND_HALF": ([*FLOATING, "Half"], 0),
    "REDUCED_FLOATING_TYPES": (["Half", "BFloat16"], 0),
    "COMPLEX_TYPES": (COMPLEX, 1),
    "FLOATING_AND_COMPLEX_TYPES": (FLOATING + COMPLEX, 6),
    "ALL_TYPES": (INTEGRAL + FLOATING, 3),
    "ALL_TYPES_AND_HALF": ([*INTEGRAL, *FLOATING, "Half"], 0),
    "ALL_TYPES_AND_COMPLEX": (INTEGRAL + FLOATING + COMPLEX, 8),
    "ALL_TYPES_AND_HALF_AND_COMPLEX": ([*INTEGRAL, *FLOATING, "Half", *COMPLEX], 0),
}
# The groups of dtypes that AT_DISPATCH_V2 takes, and how many dtypes it takes in all.
DISPATCH_GROUPS = {
    "INTEGRAL_TYPES": INTEGRAL,
    "FLOATING_TYPES": FLOATING,
    "COMPLEX_TYPES": COMPLEX,
    "BAREBONES_UNSIGNED_TYPES": ["UInt16", "UInt32", "UInt64"],
    "INTEGRAL_TYPES_V2": [*INTEGRAL, "UInt16", "UInt32", "UInt64"],
    "ALL_TYPES": INTEGRAL + FLOATING,
    "ALL_TYPES_AND_COMPLEX": INTEGRAL + FLOATING + COMPLEX,
}
MOST_DISPATCHED = 16


def is_wanted(function: NativeFunction) -> bool:
    name = function.func.name.name.base
    if str(function.func.name) in BY_HAND or LEFT_OUT.search(name) or UNSUPPORTED_TYPES.search(str(function.func)):
        return False
    return not name.startswith("_") or PRIVATE.fullmatch(name) is not None


def result_type(function: NativeFunction) -> str:
    return str(cpp.returns_type(function.func.returns).cpp_type())


def takes_options(signature: CppSignature) -> bool:
    return any("TensorOptions" in binding.type for binding in signature.arguments())


def value_of(argument: Argument, function: NativeFunction, signature: CppSignature) -> str:
    """The C++ that makes the table's value for one argument of the schema."""
    name = argument.name
    arguments = function.func.arguments
    if name == "self" and signature.method:
        return "pass(*this)"
    if str(argument.type) == "Tensor?[]":
        return f"pass(jitops::ext::Handles({name}))"
    # With no device, a factory uses the CPU: C++ knows nothing of torch.set_default_device.
    if name == "device" and arguments.tensor_options and not arguments.has_tensor_arg():
        return "pass(options.device())" if takes_options(signature) else "pass(device.value_or(kCPU))"
    if name == "memory_format" and takes_options(signature):
        return "options.merge_memory_format(memory_format).memory_format_argument()"
    if name in ("dtype", "layout", "device", "pin_memory") and takes_options(signature):
        return f"options.{name}_argument()"
    return f"pass({name})"


def body(function: NativeFunction, signature: CppSignature) -> str:
    arguments = list(function.func.schema_order_arguments())
    name = " ".join([f"aten::{function.func.name}", *(argument.name for argument in arguments)])
    values = "{" + ", ".join(value_of(argument, function, signature) for argument in arguments) + "}"
    result = result_type(function)
    start = f'JITOPS_CALLEE("{name}");'
    if "&" not in result:
        call = f"callee.apply<{result}>({values})"
        return f"{start} return {f'options.finish({call})' if takes_options(signature) else call};"
    written = [argument.name for argument in function.func.arguments.out] or [arguments[0].name]
    if signature.method and written == ["self"]:
        written = ["const_cast<Tensor&>(*this)"]
    returned = written[0] if len(written) == 1 else "{" + ", ".join(written) + "}"
    return f"{start} callee.apply<void>({values}); return {returned};"


def definition(function: NativeFunction, signature: CppSignature, name: str) -> str:
    parameters = ", ".join(binding.decl() for binding in signature.arguments())
    parameters = parameters.replace("c10::string_view padding", "jitops::ext::Text padding")
    head = f"{result_type(function)} {name}({parameters}){' const' if signature.method else ''}"
    line = f"JITOPS_LAZY {head} {{ {body(function, signature)} }}"
    return re.sub(r" &", "&", re.sub(r"\bat::|::(?=std::)", "", line))


def signatures(function: NativeFunction, *, method: bool) -> Iterator[CppSignature]:
    for signature in CppSignatureGroup.from_native_function(function, method=method).signatures():
        if signature.symint and function.func.is_out_fn():
            continue
        if str(function.func.name) in BY_HAND_WITH_OPTIONS and takes_options(signature) and not signature.symint:
            continue
        yield signature


def dispatch_macros() -> Iterator[str]:
    for family, (dtypes, most_added) in DISPATCH_FAMILIES.items():
        for count in range(most_added + 1):
            added = [f"DTYPE{index}" for index in range(count)]
            before = "".join(f"{each}, " for each in added)
            cases = " ".join(
                f"AT_DISPATCH_CASE({each}, __VA_ARGS__)" for each in [*(f"::at::k{name}" for name in dtypes), *added]
            )
            for suffix in {0: [""], 1: ["_AND", "_AND1"]}.get(count, [f"_AND{count}"]):
                case = f"AT_DISPATCH_CASE_{family}{suffix}"
                yield f"#define {case}({before}...) {cases}"
                switch = f"AT_DISPATCH_SWITCH(TYPE, NAME, {case}({before}__VA_ARGS__))"
                yield f"#define AT_DISPATCH_{family}{suffix}({before}TYPE, NAME, ...) {switch}"


def dispatch_v2_macros() -> Iterator[str]:
    for group, dtypes in DISPATCH_GROUPS.items():
        yield f"#define AT_{group} " + ", ".join(f"::at::k{name}" for name in dtypes)
    # The body travels in parentheses, which protect its commas.
    yield "#define AT_WRAP(...) __VA_ARGS__"
    yield "#define AT_EXPAND(...) __VA_ARGS__"
    yield "#define JITOPS_CASES_1(BODY, DTYPE) AT_DISPATCH_CASE(DTYPE, BODY)"
    for count in range(2, MOST_DISPATCHED + 1):
        rest = f"JITOPS_CASES_{count - 1}(BODY, __VA_ARGS__)"
        yield f"#define JITOPS_CASES_{count}(BODY, DTYPE, ...) JITOPS_CASES_1(BODY, DTYPE) {rest}"
    counts = range(MOST_DISPATCHED, 0, -1)
    yield f"#define JITOPS_PICK_CASES({', '.join(f'_{count}' for count in counts)}, CASES, ...) CASES"
    picked = f"JITOPS_PICK_CASES(__VA_ARGS__, {', '.join(f'JITOPS_CASES_{count}' for count in counts)}, )"
    yield f"#define AT_DISPATCH_V2(TYPE, NAME, BODY, ...) AT_DISPATCH_SWITCH(TYPE, NAME, {picked}((BODY), __VA_ARGS__))"


def write(name: str, purpose: str, lines: list[str]) -> None:
    head = [f"// {purpose}", "// Generated by tools/generate_aten.py. Do not edit.", "// clang-format off"]
    (OUTPUT / name).write_text("\n".join([*head, "// NOLINTBEGIN", *lines, "// NOLINTEND", ""]))


def main() -> None:
    native = Path(torchgen.__file__).parent / "packaged/ATen/native"
    parsed = parse_native_yaml(str(native / "native_functions.yaml"), str(native / "tags.yaml"))
    methods: list[str] = []
    functions: dict[str, list[str]] = {"at": [], **{f"torch::{prefix}": [] for prefix in NAMESPACES}}
    for function in sorted(filter(is_wanted, parsed.native_functions), key=lambda each: str(each.func.name)):
        with native_function_manager(function):
            if Variant.method in function.variants:
                methods += [definition(function, each, each.name()) for each in signatures(function, method=True)]
            if Variant.function in function.variants:
                for each in signatures(function, method=False):
                    functions["at"].append(definition(function, each, each.name()))
                    prefix, _, rest = each.name().partition("_")
                    if prefix in NAMESPACES and not each.faithful and not each.symint:
                        functions[f"torch::{prefix}"].append(definition(function, each, rest))
    write("methods.h", "The operators that are methods. This is part of the body of at::Tensor.", methods)
    blocks = [line for space, lines in functions.items() for line in (f"namespace {space} {{", *lines, "}")]
    write("functions.h", "The operators that are functions.", ["#pragma once", *blocks])
    write("dispatch.h", "The AT_DISPATCH macros.", ["#pragma once", *dispatch_macros(), *dispatch_v2_macros()])


if __name__ == "__main__":
    main()
