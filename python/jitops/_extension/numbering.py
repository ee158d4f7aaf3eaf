"""torch's objects in the order of c10's enumerations, as the shims number them."""

from typing import Any

import torch


def _members(names: str) -> tuple[Any, ...]:
    return tuple(vars(torch).get(name) for name in names.split())


# An older torch lacks the last few.
DTYPES = _members(
    "uint8 int8 int16 int32 int64 float16 float32 float64 complex32 complex64 complex128 bool qint8 quint8 qint32"
    " bfloat16 quint4x2 quint2x4 bits1x8 bits2x4 bits4x2 bits8 bits16 float8_e5m2 float8_e4m3fn float8_e5m2fnuz"
    " float8_e4m3fnuz uint16 uint32 uint64 uint1 uint2 uint3 uint4 uint5 uint6 uint7 int1 int2 int3 int4 int5 int6 int7"
    " float8_e8m0fnu float4_e2m1fn_x2"
)
LAYOUTS = _members("strided sparse_coo sparse_csr _mkldnn sparse_csc sparse_bsr sparse_bsc jagged")
MEMORY_FORMATS = _members("contiguous_format preserve_format channels_last channels_last_3d")
DEVICE_TYPES = (
    *("cpu", "cuda", "mkldnn", "opengl", "opencl", "ideep", "hip", "fpga", "maia", "xla", "vulkan", "metal", "xpu"),
    *("mps", "meta", "hpu", "ve", "lazy", "ipu", "mtia", "privateuseone"),
)
