"""class_ and enum_."""

import copy
import pickle
from pathlib import Path

import pytest
import torch

from jitops.cpp_extension import load

pytestmark = pytest.mark.compiler


@pytest.fixture(scope="module")
def m():
    return load("classes", [str(Path(__file__).parent / "fixtures" / "classes.cpp")])


def test_constructors_methods_and_properties(m):
    assert [m.Box().area(), m.Box(2).area(scale=3), m.Box(m.Point(3)).area(), m.Box.unit().width] == [0, 12, 9, 1]
    assert repr(m.Point(y=5, x=1)) == "Point(1, 5)"
    assert (m.Point(1) == m.Point(1, 2), m.Point(1) == m.Point(2), m.Point(1) == "a") == (True, False, False)
    assert m.Point.__doc__ == "A place."
    box = m.Box(1)
    assert box.grow(2).grow(0.25) is box
    assert box.width == 2.25


def test_members(m):
    box, weights = m.Box(), torch.ones(2)
    assert box.weights is None
    box.weights, box.camera, box.range, box.corner.x = weights, m.Camera.FISHEYE, (2, 3), 8
    assert box.weights is weights
    assert (box.camera, box.range, box.width) == (m.Camera.FISHEYE, [2, 3], 8)
    for name in ("width", "unknown"):
        with pytest.raises(AttributeError):
            setattr(box, name, 1)


def test_bases(m):
    box = m.Box()
    box.number = 9
    assert (box.name(), m.number_of(box), m.number_of(None)) == ("box", 9, -1)
    assert type(m.new_box()) is m.Box


def test_a_python_subclass(m):
    class Labelled(m.Box):
        def __init__(self, calls_base):
            self.label = "a"
            if calls_base:
                super().__init__(2)

    assert Labelled(True).area() == 4
    with pytest.raises(TypeError, match=r"__init__\(\) has not been called"):
        Labelled(False).area()


@pytest.mark.parametrize("make", ["Box", "new_box", "unique_box"])
def test_an_object_lives_as_long_as_it_or_a_member_is_held(m, make):
    before = m.alive()
    corner = getattr(m, make)().corner
    assert m.alive() == before + 1
    del corner
    assert m.alive() == before


def test_a_shared_pointer_keeps_its_object(m):
    before = m.alive()
    m.hold(m.Box(6))
    assert (m.alive(), m.held().width) == (before + 1, 6)
    m.hold(None)
    assert (m.alive(), m.held()) == (before, None)


def test_references_copies_and_moves(m):
    m.origin_copy().x = 1
    assert m.origin().x == 0
    m.origin().x = 2
    assert m.origin_copy().x == 2
    points = [m.Point(1, 2)]
    assert (repr(m.mirrored(points)), repr(points)) == ("[Point(2, 1)]", "[Point(1, 2)]")
    assert m.unique().get() == 5


def test_enumerations(m):
    fisheye = m.Camera.FISHEYE
    assert (str(fisheye), repr(fisheye), fisheye.name) == ("Camera.FISHEYE", "<Camera.FISHEYE: 4>", "FISHEYE")
    assert (fisheye.value, int(fisheye), m.code(), m.code(m.Camera(0))) == (4, 4, 4, 0)
    assert fisheye != 4
    assert pickle.loads(pickle.dumps(fisheye)) == fisheye
    assert list(m.Camera.__members__) == ["PINHOLE", "FISHEYE"]
    assert (m.LOW == 1, m.LOW | m.HIGH, m.LOW < m.HIGH) == (True, 3, True)
    assert m.record() == {"camera": fisheye, "sizes": [1, 2]}


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda m: m.code(4), "camera must be class .*Camera"),
        (lambda m: m.code(m.LOW), "camera must be class .*Camera"),
        (lambda m: m.Box.area(m.Point(1)), "self must be class .*Box"),
        (lambda m: m.Box.__init__(object.__new__(m.Point)), "needs a new instance"),
        (lambda m: m.Box().__init__(), "needs a new instance"),
        (lambda m: m.Unique(), "No constructor defined"),
        (lambda m: m.unbound(), "Unbound.* is not bound to Python"),
        (lambda m: copy.copy(m.Box()), "cannot pickle"),
    ],
)
def test_misuse(m, misuse, message):
    with pytest.raises(TypeError, match=message):
        misuse(m)
