#include "ops/planner.hpp"

#include <algorithm>

#include "core/error.hpp"

namespace jitops {
namespace {

// Stands in for both the GPU and the caller's memory, and notes what it is asked to launch.
class DryRun final : public Backend, public Memory {
 public:
  [[nodiscard]] int processors() const override { return is_large ? 1024 : 1; }
  [[nodiscard]] int64_t cache_bytes() const override { return is_large ? int64_t{1} << 30 : 0; }
  bool offers(const Variant& /*variant*/) override { return true; }
  void launch_with(const Variant& variant, const Grid& /*grid*/, const void* const* /*arguments*/) override {
    if (std::ranges::find(variants, variant) == variants.end()) variants.push_back(variant);
  }
  void zero(void* /*memory*/, size_t /*bytes*/) override {}
  void* temporary(size_t /*bytes*/) override { return nullptr; }
  int64_t read(const void* /*number*/) override { return 0; }

  void provide_output(size_t /*index*/, Tensor& output) override { output.data = sample_address(); }
  void shrink_output(size_t /*index*/, int64_t /*rows*/) override {}
  void* workspace(size_t /*bytes*/, Device /*device*/) override { return sample_address(2 * kVectorBytes); }
  bool multiply(const Tensor& /*a*/, const Tensor& /*b*/, const Tensor& /*product*/, bool /*accumulate*/) override {
    return false;
  }

  bool is_large = false;
  std::vector<Variant> variants;
};

}  // namespace

std::vector<Variant> plan(const Operator& op, SampleCall call) {
  const Arguments arguments(op.signature, call.values);
  auto outputs = op.describe_outputs(arguments);
  DryRun dry_run;
  const auto rehearse = [&](bool generic_only, bool on_large_gpu) {
    dry_run.is_large = on_large_gpu;
    for (const bool deterministic : {false, true}) {
      try {
        op.execute(arguments, outputs, dry_run, dry_run, {deterministic, generic_only});
      } catch (const Error& error) {
        if (error.kind() != ErrorKind::nondeterministic) throw;
      }
    }
  };
  rehearse(true, false);
  // Some choices depend on the GPU's size, and any real one lies between these two.
  for (const bool on_large_gpu : {false, true}) rehearse(!call.tuned, on_large_gpu);
  return std::move(dry_run.variants);
}

void* sample_address(int alignment) {
  return reinterpret_cast<void*>(static_cast<uintptr_t>(alignment));  // NOLINT(*-no-int-to-ptr)
}

Tensor sample_tensor(Dtype dtype, std::initializer_list<int64_t> sizes, Layout layout) {
  Tensor tensor{.data = sample_address(), .dtype = dtype, .rank = static_cast<int>(sizes.size())};
  std::ranges::copy(sizes, tensor.sizes.begin());
  tensor.lay_out(layout);
  return tensor;
}

}  // namespace jitops
