#pragma once

#include <torch/extension.h>

void bind_services(pybind11::module& module);
void bind_runtime(pybind11::module& module);
void bind_kernels(pybind11::module& module);

at::Tensor weigh(const at::Tensor& x);
