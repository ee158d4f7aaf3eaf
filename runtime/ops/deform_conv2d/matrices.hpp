// Batches of matrices, [group, row, column], in a workspace. deform_conv2d/matrices.cuh has their kernels.
#pragma once

#include "dispatch/family.hpp"

namespace jitops::ops::deform_conv2d {

// The places [first, first + count), counted row by row, of each image of an [N, C, H, W] tensor.
struct Places {
  int64_t first;
  int64_t count;
};

Tensor dense_tensor(Device device, Dtype dtype, std::initializer_list<int64_t> sizes, void* data = nullptr);

Tensor transposed(Tensor matrix);

// The part of a tensor from `first` along one dimension.
Tensor sliced(Tensor tensor, int dimension, int64_t first, int64_t count);

// The matrix has a row for each (image, place), and its groups and columns divide the channels.
void planes_to_matrix(const Call& call, const Tensor& planes, Places places, const Tensor& matrix);
void matrix_to_planes(const Call& call, const Tensor& matrix, const Tensor& planes, Places places,
                      const Tensor* bias = nullptr);

// With the host's product if it has one.
void multiply(const Call& call, const Tensor& left, const Tensor& right, const Tensor& product);

void clear(const Call& call, const Tensor& matrix);

// Adds all of a group's rows to the one row of `total`, always in the same order. `scratch` has the total's dtype,
// and scratch_rows(rows) times its size.
void add_rows(const Call& call, Tensor terms, const Tensor& total, void* scratch);
int64_t scratch_rows(int64_t rows);

}  // namespace jitops::ops::deform_conv2d
