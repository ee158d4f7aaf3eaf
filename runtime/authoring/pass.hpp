// The forward or the backward pass of a user's operator. pass_kernel.cpp writes its kernel, and pass.cpp launches it.
#pragma once

#include <memory>

#include "authoring/fault.cuh"
#include "authoring/output_use.hpp"
#include "authoring/pass_source.hpp"
#include "ops/shared/gradient_sums.hpp"

namespace jitops::authoring {

// Either `over` or the rest.
struct Threads {
  std::vector<NamedSize> over;
  std::vector<NamedSize> grid;
  std::vector<NamedSize> block;
  std::vector<NamedSize> shared_memory;

  [[nodiscard]] bool is_explicit() const { return !grid.empty(); }
};

// A variant's constants are the dtype variables, the `const` scalars, and last a mode. That is kAnyCall, or else the
// bits of the outputs that are wanted, in a kernel that also counts on every index and offset fitting in 32 bits.
class Pass final : public Author {
 public:
  static constexpr int kAnyCall = -1;

  // Throws a value error if the kernel would be beyond the limits.
  Pass(Signature signature, Threads threads, std::unique_ptr<const PassSource> source);

  [[nodiscard]] const Signature& signature() const { return signature_; }
  [[nodiscard]] Program write(const Constants& constants, Machine machine) const override;
  [[nodiscard]] bool depends_on_arch() const override { return source_->device.depends_on_arch(); }
  void run(const Call& call);

  // Those for every dtype, with each `const` at its default.
  std::vector<Variant> common_variants();

 private:
  // The kernel's one parameter is an array of 64-bit words. These say where things are in it.
  static constexpr size_t kItemsWord = 0;
  static constexpr size_t kFaultWord = 1;
  static constexpr size_t kMaxWords = 512;
  struct Words {
    size_t extents = 2;  // two each
    size_t sizes = 0;
    std::vector<size_t> inputs;  // a tensor has whether it is present, then an accessor's words
    std::vector<size_t> outputs;
    size_t count = 0;
  };

  [[nodiscard]] size_t constant_count() const;
  [[nodiscard]] int64_t mode_of(const Constants& constants) const { return constants[constant_count()].value; }
  [[nodiscard]] std::string declarations(const Constants& constants) const;
  [[nodiscard]] std::string entry_point(const std::string& name, bool is_small) const;
  [[nodiscard]] Variant choose_variant(const Call& call, bool fits);
  [[nodiscard]] bool needs_filling(size_t output) const;
  [[nodiscard]] bool prepare_inputs(const Call& call, int64_t* words) const;
  void start_output(const Call& call, size_t index, Tensor& output, std::vector<GradientSums>& sums) const;
  [[nodiscard]] std::vector<GradientSums> prepare_outputs(const Call& call, int64_t* words) const;
  void report_fault(const Call& call, const kernels::Fault* fault) const;

  Signature signature_;
  Threads threads_;
  std::unique_ptr<const PassSource> source_;
  std::vector<OutputUse> uses_;
  Words words_;
  Kernel kernel_;
};

}  // namespace jitops::authoring
