import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jitops._native import parse_signature

FULL = (
    "name(x: T[N, C, H, W], boxes: U[K, 5], ids: int64[K]?, gain: float = 1, size: const int = 7, on: bool = True)"
    " -> (y: T[K, C, size, W // 2], z: int32[<=(H - 1) * 2 + N], total: U[])"
)


def test_the_whole_grammar():
    signature = parse_signature(FULL)
    _, boxes, ids, gain, size, on = signature["inputs"]
    y, z, total = signature["outputs"]
    assert (boxes["dtype"], boxes["sizes"], boxes["optional"]) == ("U", [["K"], [5]], False)
    assert (ids["dtype"], ids["optional"]) == ("int64", True)
    assert (gain["kind"], gain["default"], gain["constant"]) == ("float", 1, False)
    assert (size["kind"], size["default"], size["constant"]) == ("int", 7, True)
    assert on["default"] is True
    assert y["sizes"] == [["K"], ["C"], ["size"], ["W", 2, "//"]]
    assert (z["sizes"], z["shrinks"]) == ([["H", 1, "-", 2, "*", "N", "+"]], True)
    assert total["sizes"] == []


@pytest.mark.parametrize(
    ("marked", "problem"),
    [
        ("f(x: T[N], ^x: int) -> (y: T[N])", "x is declared twice"),
        ("f(x: T[N]) -> (^x: T[N])", "x is declared twice"),
        ("f(x: T[N]) -> (y: T[^M])", "M is neither an int nor a size of a required input"),
        ("f(x: T[N], w: T[^M]?) -> (y: T[M])", "M is neither an int nor a size of a required input"),
        ("f(x: T[^N + 1]) -> (y: T[1])", "N is neither"),
        ("f(x: T[N], g: float) -> (y: T[^g])", "g is not an int"),
        ("f(x: T[N]) -> (y: ^U[N])", "no required input has dtype U"),
        ("f(x: T[^T]) -> (y: T[1])", "T is both a size and a dtype"),
        ("f(x: ^float[N]) -> (y: int8[N])", "unknown dtype float"),
        ("f(x: T[N], n: ^long) -> (y: T[N])", "expected int, float, bool or a tensor"),
        ("f(x: T[N], n: int = ^1.5) -> (y: T[N])", "expected a default of type int"),
        ("f(x: T[N]) -> (y: ^int)", "an output must be a tensor"),
        ("f(x: T[N]) -> (y: T[N ^/ 2])", "expected ',' or ']'"),
        ("f(x: T[N])^", "expected '->'"),
        ("f(x: T[N]) -> (y: ^list[T[N]])", "no input is a list"),
        ("f(x: list[T[N]]) -> (y: list[T[N]], z: ^T[N])", "a list must be the only output"),
        ("f(x: T[N], on: ^list[bool]) -> (y: T[N])", "a list holds plain tensors, ints or floats"),
        ("f(x: T[N], n: list[int]) -> (y: T[^n])", "n is a list, so it can size only a list"),
        ("f(x: T[_]) -> (y: T[^_])", "_ is neither"),
        ("f(x: T[N]) -> (y: T[N])^;", "expected the end"),
        ("f(x: T[^99999999999999999999]) -> (y: T[1])", "the number is too large"),
        ("f(x: T[((((((((^(1)))))))))]) -> (y: T[1])", "more than 8 nested"),
        ("f(x: T[1,1,1,1,1,1,1,1,^1]) -> (y: T[1])", "more than 8 dimensions"),
    ],
)
def test_an_error_points_at_its_column(marked, problem):
    with pytest.raises(ValueError, match=re.escape(f"column {marked.index('^') + 1}: {problem}")):
        parse_signature(marked.replace("^", ""))


@settings(max_examples=1500)
@given(st.integers(0, len(FULL)), st.integers(0, 12), st.text("xTN09_()[]<=>-+*/,:? \né", max_size=6))
def test_any_edit_parses_or_is_refused(start, length, replacement):
    try:
        outcome = parse_signature(FULL[:start] + replacement + FULL[start + length :])["outputs"][0]["kind"]
    except ValueError as error:
        outcome = str(error)
    assert outcome == "tensor" or outcome.startswith("bad signature at column")
