"""The Python classes behind a module's class_ and enum_."""

import functools
import operator
import weakref
from collections.abc import Callable
from types import ModuleType
from typing import Any, ClassVar

# A C++ type's name in the table, and an address or an offset.
_Place = tuple[str, int]

_classes: dict[str, Any] = {}
_instances: "weakref.WeakValueDictionary[_Place, Instance]" = weakref.WeakValueDictionary()


class Instance:
    """Stands for a C++ object. The binding reads its address, and adds the offset of the base that a function wants."""

    __slots__ = ("__weakref__", "_jitops_address", "_jitops_owner")
    _jitops_offsets: ClassVar[dict[str, int]] = {}
    _jitops_address: int
    _jitops_owner: object

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        raise TypeError(f"{type(self).__module__}.{type(self).__name__}: No constructor defined!")

    def __reduce_ex__(self, protocol: Any) -> Any:
        """The address would mean nothing in another process, and a copy of it would be no copy of the object."""
        raise TypeError(f"cannot pickle '{type(self).__module__}.{type(self).__name__}' object")


class Enumerator:
    """Its value takes the place of an instance's address."""

    __slots__ = ("_jitops_address",)
    __members__: ClassVar[dict[str, "Enumerator"]]
    _jitops_is_scoped: ClassVar[bool]

    def __init__(self, value: int) -> None:
        self._jitops_address = operator.index(value)

    def __index__(self) -> int:
        return self._jitops_address

    value = property(__index__)

    @property
    def name(self) -> str:
        return next((name for name, each in self.__members__.items() if each == self), "???")

    def __eq__(self, other: Any) -> bool:
        is_comparable = type(other) is type(self) or (not self._jitops_is_scoped and hasattr(other, "__index__"))
        return is_comparable and int(self) == int(other)

    def __hash__(self) -> int:
        return hash(int(self))

    def __reduce__(self) -> tuple[type, tuple[int]]:
        return type(self), (int(self),)

    def __str__(self) -> str:
        return f"{type(self).__name__}.{self.name}"

    def __repr__(self) -> str:
        return f"<{self}: {int(self)}>"


class _Owner:
    __slots__ = ("_destroy", "_share")

    def __init__(self, destroy: Callable[[int], None], share: int) -> None:
        self._destroy, self._share = destroy, share

    def __del__(self) -> None:
        self._destroy(self._share)


def _class_of(native: str) -> Any:
    if native not in _classes:
        raise TypeError(f"{native} is not bound to Python: it needs a class_ or an enum_")
    return _classes[native]


def _add(scope: Any, name: str, native: str, bases: tuple[type, ...], members: dict[str, Any]) -> Any:
    is_nested = isinstance(scope, type)
    members["__module__"] = scope.__module__ if is_nested else scope.__name__
    members["__qualname__"] = f"{scope.__qualname__}.{name}" if is_nested else name
    _classes[native] = type(name, bases, members)
    setattr(scope, name, _classes[native])
    return _classes[native]


def _add_class(scope: Any, name: str, native: str, bases: list[_Place], has_dictionary: bool) -> Any:
    offsets = {native: 0}
    for base, offset in bases:
        offsets |= {each: offset + further for each, further in _class_of(base)._jitops_offsets.items()}
    # A base's constructor would make too small an object.
    members = {"_jitops_offsets": offsets, "_jitops_functions": ModuleType(name), "__init__": Instance.__init__}
    parents = tuple(_class_of(base) for base, _ in bases) or (Instance,)
    return _add(scope, name, native, parents, members if has_dictionary else {**members, "__slots__": ()})


def _add_method(owner: Any, name: str, kind: str) -> None:
    function = getattr(owner._jitops_functions, name)

    @functools.wraps(function)
    def method(*arguments: Any, **keywords: Any) -> Any:
        try:
            return function(*arguments, **keywords)
        except TypeError as error:
            if kind == "operator" and str(error).startswith(f"{name}(): incompatible function arguments"):
                return NotImplemented
            raise

    setattr(owner, name, staticmethod(function) if kind == "static" else method)


def _fill_instance(instance: Any, native: str, address: int, owner: object) -> None:
    if next(iter(getattr(instance, "_jitops_offsets", ())), None) != native or hasattr(instance, "_jitops_address"):
        raise TypeError(f"__init__() needs a new instance of {native}")
    instance._jitops_address, instance._jitops_owner = address, owner
    for each, offset in instance._jitops_offsets.items():
        _instances[each, address + offset] = instance


def _find_instance(places: list[_Place]) -> Instance | None:
    return next((found for place in places if (found := _instances.get(place)) is not None), None)


def _make_instance(places: list[_Place], owner: object) -> Any:
    native, address = next((place for place in places if place[0] in _classes), places[-1])
    instance = object.__new__(_class_of(native))
    _fill_instance(instance, native, address, owner)
    return instance


def _on_values(name: str) -> Callable[[Any, Any], Any]:
    def method(self: Enumerator, other: Any) -> Any:
        if self._jitops_is_scoped and type(other) is not type(self):
            return NotImplemented
        return getattr(int(self), name)(int(other))

    return method


def _add_enumeration(scope: Any, name: str, native: str, is_scoped: bool, is_arithmetic: bool) -> Any:
    members = {"_jitops_offsets": {native: 0}, "_jitops_is_scoped": is_scoped, "__members__": {}, "__slots__": ()}
    operators = "lt le gt ge" if is_scoped else "lt le gt ge and rand or ror xor rxor"
    members |= {f"__{each}__": _on_values(f"__{each}__") for each in operators.split() if is_arithmetic}
    return _add(scope, name, native, (Enumerator,), members)


def _add_enumerator(enumeration: Any, name: str, value: int) -> None:
    enumeration.__members__[name] = enumeration(value)
    setattr(enumeration, name, enumeration.__members__[name])


# `native` is a C++ type's name in the table. `places` are an object's most derived type and then its declared one.
SERVICES: dict[str, Callable[..., Any]] = {
    "python.add_class": _add_class,
    "python.add_method": _add_method,
    "python.add_enumeration": _add_enumeration,
    "python.add_enumerator": _add_enumerator,
    "python.make_owner": _Owner,
    "python.fill_instance": _fill_instance,
    "python.find_instance": _find_instance,
    "python.make_instance": _make_instance,
    "python.make_enumerator": lambda native, value: _class_of(native)(value),
}
