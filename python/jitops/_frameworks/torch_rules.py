"""Applies the rules of a built-in operator's derivative. jitops/derivative.h says what they mean."""

import enum
import functools
from collections.abc import Sequence
from typing import Any

import torch

from jitops._frameworks import Operator, Wanted, builtin

Term = tuple[int, int, int]  # kind, index, detail
Kind = enum.IntEnum("Kind", "DEFAULT INPUT OUTPUT GRADIENT WANTED SIZE SIZES CHANNELS_LAST ZEROS GRADIENTS", start=0)


class Rules:
    """What it saves is the value of each term that only the forward pass knows, or None if no rule will need it."""

    constant_outputs: Sequence[int] = ()

    def __init__(self, operator: Operator) -> None:
        self._label = operator.name.removesuffix("_backward")
        self._rules = [(builtin(rule[0]), *rule[1:]) for rule in operator.native.rules]
        self._needed = functools.cache(self._find_needed)
        terms = {term for _, arguments, _, _ in self._rules for term in _reads(arguments)}
        self._places = {term: place for place, term in enumerate(sorted(terms))}

    def save(self, arguments: Sequence[Any], outputs: Sequence[Any], wanted: Wanted) -> list[Any]:
        saved: list[Any] = [None] * len(self._places)
        for place, term in self._needed(wanted):
            saved[place] = _value(*term, arguments, outputs)
        return [*saved, *(unless >= 0 and arguments[unless] is not None for *_, unless in self._rules)]

    def backward(self, saved: list[Any], grads: Sequence[Any], wanted: Wanted) -> dict[int, Any]:
        found: dict[int, Any] = {}
        for (called, terms, targets, _), is_wrong in zip(self._rules, saved[len(self._places) :], strict=True):
            arguments = self._bind(called, terms, saved, grads, wanted) if _any_wanted(targets, wanted) else None
            if arguments is None:
                continue
            if is_wrong:
                raise NotImplementedError(f"{self._label}: derivatives beyond the second are not supported")
            results = called(*arguments)
            for target, result in zip(targets, results if len(targets) > 1 else [results], strict=True):
                if target >= 0 and wanted[target]:
                    found[target] = found[target] + result if target in found else result
        return found

    def _find_needed(self, wanted: Wanted) -> list[tuple[int, Term]]:
        terms = {term for _, terms, targets, _ in self._rules if _any_wanted(targets, wanted) for term in _reads(terms)}
        return [(self._places[term], term) for term in terms if term[0] != Kind.INPUT or term[2] < 0 or wanted[term[2]]]

    def _bind(
        self, called: Operator, terms: list[Term], saved: list[Any], grads: Sequence[Any], wanted: Wanted
    ) -> list[Any] | None:
        """None if the rule needs the gradient of an output that was not computed."""
        arguments = []
        for term, default in zip(terms, called.defaults, strict=True):
            kind, index, _ = term
            value = saved[self._places[term]] if term in self._places else default
            if kind == Kind.GRADIENT:
                if not value:
                    return None
                value = grads[index]
            elif kind == Kind.GRADIENTS:
                value = list(grads)
            elif kind == Kind.WANTED:
                value = index >= 0 and wanted[index]
            elif kind == Kind.ZEROS:
                value = torch.zeros_like(value)
            arguments.append(value)
        return arguments


def _reads(terms: list[Term]) -> list[Term]:
    return [term for term in terms if term[0] not in (Kind.DEFAULT, Kind.GRADIENTS, Kind.WANTED)]


def _any_wanted(targets: list[int], wanted: Wanted) -> bool:
    return any(target >= 0 and wanted[target] for target in targets)


def _value(kind: int, index: int, detail: int, arguments: Sequence[Any], outputs: Sequence[Any]) -> Any:
    if kind == Kind.GRADIENT:
        return detail < 0 or arguments[detail]
    if kind == Kind.OUTPUT:
        return outputs[index]
    given = arguments[index]
    if kind in (Kind.INPUT, Kind.ZEROS):
        return given
    if kind == Kind.SIZES:
        return [item.shape[detail] for item in given]
    first = given[0] if isinstance(given, list) else given
    return first.shape[detail] if kind == Kind.SIZE else bool(first.stride(1) == 1 and first.shape[1] > 1)
