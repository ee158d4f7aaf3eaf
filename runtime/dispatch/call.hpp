// What an operator gets to work with.
#pragma once

#include <array>
#include <span>

#include "core/arguments.hpp"
#include "core/error.hpp"
#include "jit/backend.hpp"

namespace jitops {

// What the caller lends: memory, of which the runtime owns none, and a matrix product.
class Host {
 public:
  Host() = default;
  virtual ~Host() = default;
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;

  // Sets `data`. The strides are a wish: an output that the caller brought keeps its own.
  virtual void provide_output(size_t index, Tensor& output) = 0;
  virtual void shrink_output(size_t index, int64_t rows) = 0;

  // Aligned to 16 bytes, and valid for the work that this call queues.
  virtual void* workspace(size_t bytes, Device device) = 0;

  virtual bool multiply(const Tensor& a, const Tensor& b, const Tensor& product, bool accumulate) = 0;
};

struct Options {
  bool deterministic = false;
  bool generic_only = false;
  bool notes_choices = false;  // for the log or the benchmark
};

struct Call {
  const Arguments& arguments;
  std::span<const Tensor> outputs;
  Backend& backend;
  Host& host;
  Options options;

  // Whether to launch a tuned variant instead of the generic kernel.
  [[nodiscard]] bool can_use(const Variant& tuned) const { return !options.generic_only && backend.offers(tuned); }

  // Call before adding to `what` atomically. Only a GPU does so in no fixed order.
  void refuse_if_deterministic(std::string_view what) const {
    if (options.deterministic && arguments.device().is_cuda) {
      fail(ErrorKind::nondeterministic, what, " does not have a deterministic implementation on a GPU");
    }
  }

  // The host's product of [B, M, K] and [B, K, N], stored in or added to [B, M, N]. Returns false if it has none.
  [[nodiscard]] bool multiply(const Tensor& a, const Tensor& b, const Tensor& product, bool accumulate) const {
    return host.multiply(a, b, product, accumulate);
  }

  // Room for several arrays in one allocation, since each costs the host microseconds.
  template <class... Sizes>
  [[nodiscard]] std::array<void*, sizeof...(Sizes)> workspaces(Sizes... bytes) const {
    const auto padded = [](size_t size) { return (size + kVectorBytes - 1) / kVectorBytes * kVectorBytes; };
    char* next = static_cast<char*>(host.workspace((padded(bytes) + ...), arguments.device()));
    const auto take = [&](size_t size) -> void* { return (next += padded(size)) - padded(size); };
    return {take(bytes)...};
  }
};

}  // namespace jitops
