"""A file for each family that exports. `jitops._onnx.translations` says what it holds."""
