"""jitops.h through ctypes. With the mock driver, it can call operators on a GPU that does not exist."""

import ctypes as c
from pathlib import Path

import jitops

CPU, CUDA = 1, 2
FLOAT32, INT64 = (2, 32, 1), (0, 64, 1)
GENERIC_ONLY = 2
IMAGINARY_ADDRESS = 1 << 20

library = c.CDLL(str(Path(jitops.__file__).parent / "lib" / "libjitops.so"))
library.jitops_last_error.restype = c.c_char_p


class Device(c.Structure):
    _fields_ = (("type", c.c_int32), ("index", c.c_int32))


class Dtype(c.Structure):
    _fields_ = (("code", c.c_uint8), ("bits", c.c_uint8), ("lanes", c.c_uint16))


class Tensor(c.Structure):
    _fields_ = (
        ("data", c.c_void_p),
        ("device", Device),
        ("ndim", c.c_int32),
        ("dtype", Dtype),
        ("shape", c.POINTER(c.c_int64)),
        ("strides", c.POINTER(c.c_int64)),
        ("byte_offset", c.c_uint64),
    )


class Payload(c.Union):
    _fields_ = (("tensor", c.POINTER(Tensor)), ("integer", c.c_int64), ("real", c.c_double))


class Value(c.Structure):
    _fields_ = (("kind", c.c_int32), ("count", c.c_int32), ("payload", Payload))


AllocateWorkspace = c.CFUNCTYPE(c.c_void_p, c.c_void_p, c.c_size_t, Device)


class Host(c.Structure):
    _fields_ = (
        ("size", c.c_size_t),
        ("context", c.c_void_p),
        ("stream", c.c_void_p),
        ("threads", c.c_int32),
        ("flags", c.c_uint32),
        ("allocate_output", c.c_void_p),
        ("shrink_output", c.c_void_p),
        ("allocate_workspace", AllocateWorkspace),
    )


class StatusError(Exception):
    def __init__(self, status):
        super().__init__(library.jitops_last_error().decode())
        self.status = status


def numbers(values):
    return (c.c_int64 * len(values))(*values)


def imaginary(*shape, device=0, dtype=FLOAT32):
    return Tensor(IMAGINARY_ADDRESS, Device(CUDA, device), len(shape), Dtype(*dtype), numbers(shape))


def view(array):
    dtype = Dtype({"f": 2, "i": 0}[array.dtype.kind], 8 * array.itemsize, 1)
    strides = numbers([stride // array.itemsize for stride in array.strides])
    return Tensor(array.ctypes.data, Device(CPU, 0), array.ndim, dtype, numbers(array.shape), strides)


def value_of(argument):
    if isinstance(argument, Tensor):
        return Value(1, 0, Payload(tensor=c.pointer(argument)))
    if isinstance(argument, float):
        return Value(3, 0, Payload(real=argument))
    return Value(4 if isinstance(argument, bool) else 2, 0, Payload(integer=argument))


def call(name, arguments, output, **fields):
    op = c.c_void_p()
    values = (Value * len(arguments))(*map(value_of, arguments))
    outputs = (c.POINTER(Tensor) * 1)(c.pointer(output) if output else None)
    host = Host(**{"size": c.sizeof(Host)} | fields)
    status = library.jitops_find(name.encode(), c.byref(op))
    status = status or library.jitops_call(op, values, c.c_size_t(len(values)), outputs, c.byref(host))
    if status:
        raise StatusError(status)


def pool(size=None, device=0, **fields):
    """One launch of one kernel: a tuned one if given a size, or else the generic one, which compiles faster."""
    bins = size or 7
    inputs = [imaginary(1, 8, 16, 16, device=device), imaginary(3, 5, device=device), bins, bins]
    call("roi_align", inputs, imaginary(3, 8, bins, bins, device=device), flags=0 if size else GENERIC_ONLY, **fields)


def suppress():
    workspace = AllocateWorkspace(lambda *_: IMAGINARY_ADDRESS)
    call("nms", [imaginary(9, 4), imaginary(9), 0.5], imaginary(9, dtype=INT64), allocate_workspace=workspace)


def spread_into_strided():
    """The sums go to a workspace, and then to the caller's gradient."""
    gradient = imaginary(1, 2, 8, 8)
    gradient.strides = numbers([256, 128, 16, 2])
    inputs = [imaginary(3, 2, 1, 1), imaginary(3, 5), 1, 8, 8]
    call("ps_roi_pool_backward", inputs, gradient, allocate_workspace=AllocateWorkspace(lambda *_: IMAGINARY_ADDRESS))
