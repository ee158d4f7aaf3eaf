#include "dispatch/planner.hpp"

#include <algorithm>

#include "core/error.hpp"

namespace jitops {
namespace {

// Stands in for both the GPU and the caller, and notes what it is asked to launch.
class DryRun final : public Backend, public Host {
 public:
  [[nodiscard]] int processors() const override { return size.sms; }
  [[nodiscard]] GpuSize gpu_size() const override { return size; }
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

  GpuSize size{};
  std::vector<Variant> variants;
};

}  // namespace

std::vector<Variant> plan(const Operator& op, SampleCall call) {
  const Arguments arguments(op.signature, call.values);
  auto outputs = op.describe_outputs(arguments);
  DryRun dry_run;
  const auto rehearse = [&](bool generic_only, GpuSize size) {
    dry_run.size = size;
    for (const bool deterministic : {false, true}) {
      try {
        op.execute(arguments, outputs, dry_run, dry_run, {deterministic, generic_only});
      } catch (const Error& error) {
        if (error.kind() != ErrorKind::nondeterministic) throw;
      }
    }
  };
  rehearse(true, {.sms = 1});
  if (!call.tuned) return std::move(dry_run.variants);
  // Some choices depend on the GPU's size, and any real one lies within these corners.
  for (const int sms : {1, 1024}) {
    for (const int64_t cache_bytes : {0, 1 << 30}) {
      for (const int64_t shared_kib : {48, 99, 227}) rehearse(false, {sms, cache_bytes, shared_kib << 10});
    }
  }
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
