// What goes between the brackets in Python, as in `x.index({Ellipsis, Slice(1, None), 0})`.
#pragma once

#include "shims/torch/tensor.h"

// NOLINTBEGIN(*-identifier-naming, *-use-nodiscard): the names are torch's
namespace at::indexing {

inline constexpr std::nullopt_t None = std::nullopt;

struct EllipsisIndexType {};
inline constexpr EllipsisIndexType Ellipsis;

class Slice {
 public:
  JITOPS_LAZY Slice(std::optional<int64_t> start = None, std::optional<int64_t> stop = None,
                    std::optional<int64_t> step = None)
      : parts_{jitops::ext::pass(start), jitops::ext::pass(stop), jitops::ext::pass(step)} {
    TORCH_CHECK_VALUE(step != 0, "slice step cannot be zero");
  }

  int64_t start() const { return part(0, step() < 0 ? INT64_MAX : 0); }
  int64_t stop() const { return part(1, step() < 0 ? INT64_MIN : INT64_MAX); }
  int64_t step() const { return part(2, 1); }

  jitops::ext::Value as_argument() const { return jitops::ext::pointer_value(JITOPS_EXT_SLICE, parts_, 3); }

 private:
  friend class TensorIndex;
  explicit Slice(EllipsisIndexType /*unused*/) : parts_{} {}

  int64_t part(int index, int64_t otherwise) const {
    return parts_[index].kind == JITOPS_EXT_NONE ? otherwise : parts_[index].as.integer;
  }

  jitops::ext::Value parts_[3];
};

class TensorIndex {
 public:
  TensorIndex(std::nullopt_t /*none*/) : kind_(JITOPS_EXT_NONE) {}
  TensorIndex(EllipsisIndexType /*ellipsis*/) : kind_(JITOPS_EXT_ELLIPSIS) {}
  JITOPS_LAZY TensorIndex(const char* dots) : kind_(JITOPS_EXT_ELLIPSIS) {
    TORCH_CHECK_VALUE(std::strcmp(dots, "...") == 0, "Expected \"...\" to represent an ellipsis index, but got \"",
                      dots, "\"");
  }
  template <class T, std::enable_if_t<std::is_integral_v<T> || std::is_enum_v<T>, int> = 0>
  TensorIndex(T index) : kind_(std::is_same_v<T, bool> ? JITOPS_EXT_BOOL : JITOPS_EXT_INT), integer_(index) {}
  TensorIndex(const Slice& slice) : kind_(JITOPS_EXT_SLICE), slice_(slice) {}
  TensorIndex(Tensor tensor) : kind_(JITOPS_EXT_TENSOR), tensor_(std::move(tensor)) {}

  bool is_none() const { return kind_ == JITOPS_EXT_NONE; }
  bool is_ellipsis() const { return kind_ == JITOPS_EXT_ELLIPSIS; }
  bool is_integer() const { return kind_ == JITOPS_EXT_INT; }
  bool is_boolean() const { return kind_ == JITOPS_EXT_BOOL; }
  bool is_slice() const { return kind_ == JITOPS_EXT_SLICE; }
  bool is_tensor() const { return kind_ == JITOPS_EXT_TENSOR; }
  int64_t integer() const { return integer_; }
  bool boolean() const { return integer_ != 0; }
  const Slice& slice() const { return slice_; }
  const Tensor& tensor() const { return tensor_; }

  jitops::ext::Value as_argument() const {
    if (is_slice()) return slice_.as_argument();
    return is_tensor() ? jitops::ext::pass(tensor_) : jitops::ext::integer_value(kind_, integer_);
  }

 private:
  int32_t kind_;
  int64_t integer_ = 0;
  Slice slice_{Ellipsis};
  Tensor tensor_;
};

}  // namespace at::indexing
// NOLINTEND(*-identifier-naming, *-use-nodiscard)

namespace jitops::ext {

// `value` is what to assign, or null to read.
JITOPS_LAZY [[gnu::noinline]] at::Tensor subscript(const at::Tensor& tensor,
                                                   c10::ArrayRef<at::indexing::TensorIndex> indices,
                                                   const Value* value) {
  TORCH_CHECK(!indices.empty(), "Passing an empty index list to Tensor::index() is not valid syntax");
  static Function read("get_item");
  static Function write("set_item");
  std::vector<Value> items(indices.size());
  for (size_t place = 0; place < indices.size(); ++place) items[place] = indices[place].as_argument();
  const Value tuple = pointer_value(JITOPS_EXT_TUPLE, items.data(), items.size());
  if (value == nullptr) return read.apply<at::Tensor>({pass(tensor), tuple});
  write.apply<void>({pass(tensor), tuple, *value});
  return {};
}

}  // namespace jitops::ext

// NOLINTBEGIN(*-use-nodiscard, *-macro-parentheses)
template <int>
at::Tensor at::Tensor::index(ArrayRef<indexing::TensorIndex> indices) const {
  return jitops::ext::subscript(*this, indices, nullptr);
}

template <int>
at::Tensor at::Tensor::index(std::initializer_list<indexing::TensorIndex> indices) const {
  return jitops::ext::subscript(*this, indices, nullptr);
}

#define JITOPS_INDEX_PUT(Indices, Source)                                                                  \
  template <int>                                                                                           \
  at::Tensor& at::Tensor::index_put_(Indices<indexing::TensorIndex> indices, const Source& source) const { \
    const jitops::ext::Value value = jitops::ext::pass(source);                                            \
    jitops::ext::subscript(*this, indices, &value);                                                        \
    return const_cast<Tensor&>(*this);                                                                     \
  }
JITOPS_INDEX_PUT(ArrayRef, Tensor)
JITOPS_INDEX_PUT(ArrayRef, Scalar)
JITOPS_INDEX_PUT(std::initializer_list, Tensor)
JITOPS_INDEX_PUT(std::initializer_list, Scalar)
#undef JITOPS_INDEX_PUT
// NOLINTEND(*-use-nodiscard, *-macro-parentheses)
