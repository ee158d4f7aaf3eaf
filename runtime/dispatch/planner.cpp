#include "dispatch/planner.hpp"

#include <algorithm>

#include "core/error.hpp"

namespace jitops {
namespace {

using Variants = std::vector<Variant>;

void add_once(Variants& variants, const Variant& variant) {
  if (std::ranges::find(variants, variant) == variants.end()) variants.push_back(variant);
}

// Stands in for both the GPU and the caller, and notes what it is asked to launch.
class DryRun final : public Backend, public Host {
 public:
  [[nodiscard]] int processors() const override { return size.sms; }
  [[nodiscard]] GpuSize gpu_size() const override { return size; }
  bool offers(const Variant& /*variant*/) override { return true; }
  void launch_with(const Variant& variant, const Grid& /*grid*/, const void* const* /*arguments*/) override {
    add_once(variants, variant);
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
  Variants variants;
};

struct Rehearsal {
  int sms;
  Variants variants;
};

// Bisects to each number of SMs at which a choice changes, since some kernels are only for GPUs of a middle size.
template <class Rehearse>
void rehearse_between(const Rehearsal& fewer, const Rehearsal& more, const Rehearse& rehearse) {
  if (more.sms - fewer.sms < 2 || fewer.variants == more.variants) return;
  const Rehearsal middle = rehearse((fewer.sms + more.sms) / 2);
  rehearse_between(fewer, middle, rehearse);
  rehearse_between(middle, more, rehearse);
}

}  // namespace

std::vector<Variant> plan(const Operator& op, SampleCall call) {
  const Arguments arguments(op.signature, call.values);
  auto outputs = op.describe_outputs(arguments);
  Variants all;
  const auto rehearse = [&](bool generic_only, GpuSize size) {
    DryRun dry_run;
    dry_run.size = size;
    for (const bool deterministic : {false, true}) {
      try {
        op.execute(arguments, outputs, dry_run, dry_run, {deterministic, generic_only});
      } catch (const Error& error) {
        if (error.kind() != ErrorKind::nondeterministic) throw;
      }
    }
    for (const Variant& variant : dry_run.variants) add_once(all, variant);
    return std::move(dry_run.variants);
  };
  rehearse(true, {.sms = 1});
  if (!call.tuned) return all;
  // Some choices depend on the GPU's size, and any real one lies within these corners.
  for (const int64_t cache_bytes : {0, 1 << 30}) {
    for (const int64_t shared_kib : {48, 99, 227}) {
      const auto with_sms = [&](int sms) {
        return Rehearsal{sms, rehearse(false, {sms, cache_bytes, shared_kib << 10})};
      };
      const Rehearsal smallest = with_sms(1);
      rehearse_between(smallest, with_sms(1024), with_sms);
    }
  }
  return all;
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
