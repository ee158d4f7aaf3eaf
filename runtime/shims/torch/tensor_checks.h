// TensorArg, and ATen's checks of an operator's arguments.
#pragma once

#include "shims/torch/tensor.h"

// NOLINTBEGIN(*-identifier-naming, *-non-private-member-*): the names are torch's
namespace at {

struct TensorArg {
  TensorArg(Tensor tensor, const char* name, int position) : tensor(std::move(tensor)), name(name), pos(position) {}
  const Tensor* operator->() const { return &tensor; }
  const Tensor& operator*() const { return tensor; }

  Tensor tensor;
  const char* name;
  int pos;  // from 1, or 0 for `self`
};

using TensorGeometryArg = TensorArg;
using CheckedFrom = const char*;

JITOPS_LAZY std::ostream& operator<<(std::ostream& stream, const TensorArg& argument) {
  if (argument.pos != 0) stream << "argument #" << argument.pos << ' ';
  return stream << '\'' << argument.name << '\'';
}

#define JITOPS_REQUIRE(condition, ...) \
  TORCH_CHECK(condition, __VA_ARGS__, " (while checking arguments for ", caller, ")")

JITOPS_LAZY void checkDefined(CheckedFrom caller, const TensorArg& t) {
  JITOPS_REQUIRE(t->defined(), "Expected tensor for ", t, " to be non-null, but it was undefined ");
}

JITOPS_LAZY void checkDim(CheckedFrom caller, const TensorArg& t, int64_t rank) {
  JITOPS_REQUIRE(t->dim() == rank, "Expected ", rank, "-dimensional tensor, but got ", t->dim(),
                 "-dimensional tensor for ", t);
}

JITOPS_LAZY void checkDim(CheckedFrom caller, const Tensor& tensor, const char* name, int position, int64_t rank) {
  checkDim(caller, {tensor, name, position}, rank);
}

JITOPS_LAZY void checkDimRange(CheckedFrom caller, const TensorArg& t, int64_t start, int64_t end) {
  JITOPS_REQUIRE(t->dim() >= start && t->dim() < end, "Expected ", start, " to ", end - 1, " dimensions, but got ",
                 t->dim(), "-dimensional tensor for ", t);
}

JITOPS_LAZY void checkContiguous(CheckedFrom caller, const TensorArg& t) {
  JITOPS_REQUIRE(t->is_contiguous(), "Expected contiguous tensor, but got non-contiguous tensor for ", t);
}

JITOPS_LAZY void checkSize(CheckedFrom caller, const TensorArg& t, IntArrayRef sizes) {
  checkDim(caller, t, static_cast<int64_t>(sizes.size()));
  JITOPS_REQUIRE(t->sizes() == sizes, "Expected tensor of size ", sizes, ", but got tensor of size ", t->sizes(),
                 " for ", t);
}

JITOPS_LAZY void checkSize(CheckedFrom caller, const TensorArg& t, int64_t dimension, int64_t size) {
  JITOPS_REQUIRE(t->size(dimension) == size, "Expected tensor to have size ", size, " at dimension ", dimension,
                 ", but got size ", t->size(dimension), " for ", t);
}

JITOPS_LAZY void checkNumel(CheckedFrom caller, const TensorArg& t, int64_t count) {
  JITOPS_REQUIRE(t->numel() == count, "Expected tensor for ", t, " to have ", count, " elements; but it actually has ",
                 t->numel(), " elements");
}

JITOPS_LAZY void checkScalarType(CheckedFrom caller, const TensorArg& t, ScalarType type) {
  JITOPS_REQUIRE(t->scalar_type() == type, "Expected tensor for ", t, " to have scalar type ", type, "; but got ",
                 t->type(), " instead");
}

JITOPS_LAZY void checkScalarTypes(CheckedFrom caller, const TensorArg& t, ArrayRef<ScalarType> types) {
  JITOPS_REQUIRE(std::count(types.begin(), types.end(), t->scalar_type()) != 0, "Expected tensor for ", t,
                 " to have one of the following scalar types: ", Join(", ", types), "; but got ", t->type(),
                 " instead");
}

JITOPS_LAZY void checkSameDim(CheckedFrom caller, const TensorArg& a, const TensorArg& b) {
  JITOPS_REQUIRE(a->dim() == b->dim(), "Expected tensor for ", a, " to have the same dimension as tensor for ", b,
                 "; but ", a->dim(), " does not equal ", b->dim());
}

JITOPS_LAZY void checkSameSize(CheckedFrom caller, const TensorArg& a, const TensorArg& b) {
  JITOPS_REQUIRE(a->sizes() == b->sizes(), "Expected tensor for ", a, " to have same size as tensor for ", b, "; but ",
                 a->sizes(), " does not equal ", b->sizes());
}

JITOPS_LAZY void checkSameNumel(CheckedFrom caller, const TensorArg& a, const TensorArg& b) {
  JITOPS_REQUIRE(a->numel() == b->numel(), "Expected tensor for ", a, " to have same number of elements as tensor for ",
                 b, "; but ", a->numel(), " does not equal ", b->numel());
}

JITOPS_LAZY void checkSameType(CheckedFrom caller, const TensorArg& a, const TensorArg& b) {
  JITOPS_REQUIRE(a->type() == b->type(), "Expected tensor for ", a, " to have the same type as tensor for ", b,
                 "; but type ", a->type(), " does not equal ", b->type());
}

JITOPS_LAZY void checkSameGPU(CheckedFrom caller, const TensorArg& a, const TensorArg& b) {
  JITOPS_REQUIRE(!a->is_cpu() && !b->is_cpu(), "Tensor for ", a->is_cpu() ? a : b,
                 " is on CPU, but expected it to be on GPU");
  JITOPS_REQUIRE(a->get_device() == b->get_device(), "Expected tensor for ", a,
                 " to have the same device as tensor for ", b, "; but device ", int{a->get_device()},
                 " does not equal ", int{b->get_device()});
}

// Each compares the defined tensors with the first of them.
#define JITOPS_CHECK_ALL_SAME(What)                                                      \
  JITOPS_LAZY void checkAllSame##What(CheckedFrom caller, ArrayRef<TensorArg> tensors) { \
    const TensorArg* first = nullptr;                                                    \
    for (const TensorArg& t : tensors) {                                                 \
      if (!t->defined()) continue;                                                       \
      if (first != nullptr) checkSame##What(caller, *first, t);                          \
      if (first == nullptr) first = &t;                                                  \
    }                                                                                    \
  }
JITOPS_CHECK_ALL_SAME(Size)
JITOPS_CHECK_ALL_SAME(Numel)
JITOPS_CHECK_ALL_SAME(Type)
JITOPS_CHECK_ALL_SAME(GPU)
#undef JITOPS_CHECK_ALL_SAME

JITOPS_LAZY void checkAllDefined(CheckedFrom caller, ArrayRef<TensorArg> tensors) {
  for (const TensorArg& t : tensors) checkDefined(caller, t);
}

JITOPS_LAZY void checkAllContiguous(CheckedFrom caller, ArrayRef<TensorArg> tensors) {
  for (const TensorArg& t : tensors) checkContiguous(caller, t);
}

JITOPS_LAZY void checkBackend(CheckedFrom caller, TensorList tensors, Backend backend) {
  for (const Tensor& t : tensors) {
    JITOPS_REQUIRE(!t.defined() || t.type().backend() == backend, "Expected tensor to have ", backend,
                   " Backend, but got tensor with ", t.type().backend(), " Backend");
  }
}

JITOPS_LAZY void checkDeviceType(CheckedFrom caller, TensorList tensors, DeviceType type) {
  for (const Tensor& t : tensors) {
    JITOPS_REQUIRE(!t.defined() || t.device().type() == type, "Expected tensor to have ", type,
                   " DeviceType, but got tensor with ", t.device().type(), " DeviceType");
  }
}

JITOPS_LAZY void checkLayout(CheckedFrom caller, TensorList tensors, Layout layout) {
  for (const Tensor& t : tensors) {
    JITOPS_REQUIRE(!t.defined() || t.layout() == layout, "Expected tensor to have ", layout,
                   " Layout, but got tensor with ", t.layout(), " Layout");
  }
}
#undef JITOPS_REQUIRE

JITOPS_LAZY void check_dim_size(const Tensor& t, int64_t rank, int64_t dimension, int64_t size) {
  TORCH_CHECK(t.dim() == rank && t.size(dimension) == size, "Expected a tensor of dimension ", rank,
              " and tensor.size[", dimension, "] == ", size, " but got a tensor of size ", t.sizes());
}

}  // namespace at
// NOLINTEND(*-identifier-naming, *-non-private-member-*)
