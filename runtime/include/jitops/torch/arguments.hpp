// Kinds of argument that several operators share.
#pragma once

#include <ATen/ops/cat.h>
#include <ATen/ops/full.h>
#include <c10/core/impl/LocalDispatchKeySet.h>

#include <initializer_list>
#include <optional>
#include <string_view>

#include "jitops/torch/call.hpp"

namespace jitops {

// One number for both, or {height, width}.
struct HeightWidth {
  HeightWidth(int64_t both) : height(both), width(both) {}
  HeightWidth(int64_t rows, int64_t columns) : height(rows), width(columns) {}

  int64_t height;
  int64_t width;
};

// One tensor whose first column names the image, or a list with one tensor for each image.
class Boxes {
 public:
  Boxes(at::Tensor all) : all_(std::move(all)) {}
  Boxes(std::vector<at::Tensor> by_image) : by_image_(std::move(by_image)) {}
  Boxes(std::initializer_list<at::Tensor> by_image) : by_image_(by_image) {}

  // The first form. `name` is the operator's, and `columns` does not count the image's.
  [[nodiscard]] at::Tensor joined(const char* name, const at::Tensor& input, int64_t columns) const {
    if (!by_image_ || !input.defined()) return all_;
    if (by_image_->empty()) return at::empty({0, 1 + columns}, input.options());
    detail::Tensors images;
    for (const at::Tensor& own : *by_image_) {
      const auto image = static_cast<int64_t>(images.size());
      TORCH_CHECK_VALUE(own.dim() == 2 && own.size(1) == columns, name, ": boxes[", image, "] must have shape [L, ",
                        columns, "], got ", own.sizes());
      TORCH_CHECK_VALUE(own.device() == input.device(), name, ": boxes[", image, "] must be on ", input.device(),
                        ", got ", own.device());
      // At least float32, since bfloat16 cannot count images past 256.
      images.push_back(at::full({own.size(0), 1}, image, own.options().dtype(at::kFloat)));
    }
    // Autocast's `cat` refuses the 16-bit type that is not its own.
    const c10::impl::ExcludeDispatchKeyGuard no_autocast(c10::autocast_dispatch_keyset);
    return at::cat({at::cat(images), at::cat(*by_image_)}, 1);
  }

 private:
  at::Tensor all_;
  std::optional<detail::Tensors> by_image_;
};

namespace detail {

// The place of `given` among an argument's possible values.
inline int64_t choice(const char* name, const char* argument, std::string_view given,
                      std::initializer_list<std::string_view> choices) {
  std::string listed;
  int64_t place = 0;
  for (const std::string_view each : choices) {
    if (each == given) return place;
    ++place;
  }
  for (const std::string_view each : choices) {
    if (!listed.empty()) listed += --place == 1 ? " or " : ", ";
    listed.append("'").append(each).append("'");
  }
  C10_THROW_ERROR(ValueError, c10::str(name, ": ", argument, " must be ", listed, ", got '", given, "'"));
}

inline at::Tensor or_absent(const std::optional<at::Tensor>& tensor) { return tensor.value_or(at::Tensor()); }

}  // namespace detail
}  // namespace jitops
