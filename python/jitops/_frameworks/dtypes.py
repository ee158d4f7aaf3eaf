# Each dtype of the runtime, with DLPack's code and number of bits.
DTYPES = {
    "float32": (2, 32),
    "float16": (2, 16),
    "bfloat16": (4, 16),
    "float64": (2, 64),
    "int64": (0, 64),
    "uint8": (1, 8),
    "int32": (0, 32),
    "int16": (0, 16),
    "int8": (0, 8),
    "bool": (6, 8),
}
