#include "ops/ms_deform_attn/problem.hpp"

namespace jitops::ops::ms_deform_attn {
namespace {

using kernels::deformable::attention;
using kernels::deformable::Extent;
using kernels::deformable::Levels;
using kernels::deformable::LowestPosition;

constexpr std::string_view kInputs =
    "value: T[N, S, M, D], spatial_shapes: int64[L, 2], level_start_index: int64[L],"
    " sampling_locations: U[N, Q, M, L, P, 2], attention_weights: V[N, Q, M, L, P]";

// Raising on a GPU would cost a synchronisation, so there such a level gives NaN.
void check_on_the_cpu(const Levels& levels) {
  for (int64_t level = 0; level < levels.starts.size[0]; ++level) {
    if (levels.plane(level).is_valid()) continue;
    fail(ErrorKind::value, "spatial_shapes and level_start_index must place each level within value's ", levels.pixels,
         " pixels, but level ", level, " has ", levels.side(level, 0), " by ", levels.side(level, 1), " from ",
         levels.start(level));
  }
}

// `merged` is the output or its gradient, [N, Q, M * D].
DeformableSampler<attention> sampler_of(const Call& call, Tensor merged) {
  const Arguments& arguments = call.arguments;
  const Levels levels{view_of<2>(arguments.tensor("spatial_shapes")), view_of<1>(arguments.tensor("level_start_index")),
                      arguments.tensor("value").sizes[1]};
  if (call.backend.is_cpu()) check_on_the_cpu(levels);
  merged.rank = 5;
  merged.sizes = {merged.sizes[0], merged.sizes[1], 1, 1, merged.sizes[2]};
  merged.strides = {merged.strides[0], merged.strides[1], 0, 0, merged.strides[2]};
  const Tensor& locations = arguments.tensor("sampling_locations");
  const Tensor& weights = arguments.tensor("attention_weights");
  return {.call = call,
          .points = {.levels = levels,
                     .per_level = Extent::of(weights.sizes[4]),
                     .positions = any_float_view_of<6>(locations),
                     .scales = any_float_view_of<5>(weights),
                     .paired = locations.has_vectors(5, 2)},
          .vectors = merged,
          .samples = weights.sizes[3] * weights.sizes[4],
          .nearby = weights.sizes[4]};
}

void run_forward(const Call& call) {
  launch_forward(call, {sampler_of(call, call.outputs[0]), call.arguments.tensor("value")});
}

void run_backward(const Call& call) {
  const Arguments& arguments = call.arguments;
  if (arguments.flag("want_grad_value")) call.refuse_if_deterministic("the value's gradient");
  auto sampler = sampler_of(call, arguments.tensor("grad_output"));
  sampler.points.lowest = LowestPosition::of(arguments.flag("strict_bounds"));
  const bool wants_locations = arguments.flag("want_grad_locations");
  const bool wants_weights = arguments.flag("want_grad_weights");
  if (wants_locations) {
    sampler.points.grad_positions = any_float_view_of<6>(call.outputs[1]);
    if (!call.outputs[1].has_vectors(5, 2)) sampler.points.paired = false;
  }
  if (wants_weights) sampler.points.grad_scales = any_float_view_of<5>(call.outputs[2]);
  launch_backward(
      call, {sampler, arguments.tensor("value"), arguments.flag("want_grad_value") ? call.outputs.data() : nullptr,
             wants_locations || wants_weights});
}

// Deformable DETR's sizes, which its descendants keep, in the decoder and in the encoder.
template <bool kBackward>
std::vector<SampleCall> common_calls() {
  std::vector<SampleCall> calls;
  const auto add = [&](Dtype dtype, int64_t queries) {
    const Tensor value = sample_tensor(dtype, {2, 10'000, 8, 32});
    const Tensor shapes = sample_tensor(Dtype::int64, {4, 2});
    const Tensor starts = sample_tensor(Dtype::int64, {4});
    const Tensor locations = sample_tensor(Dtype::float32, {2, queries, 8, 4, 4, 2});
    const Tensor weights = sample_tensor(Dtype::float32, {2, queries, 8, 4, 4});
    calls.push_back({kBackward
                         ? Values{sample_tensor(dtype, {2, queries, 256}), value, shapes, starts, locations, weights}
                         : Values{value, shapes, starts, locations, weights}});
  };
  for (const Dtype dtype : kFloatDtypes) {
    for (const int64_t queries : {300, 10'000}) add(dtype, queries);
  }
  return calls;
}

}  // namespace

void define(std::vector<Operator>& operators) {
  operators.push_back({
      .signature = concat("ms_deform_attn(", kInputs, ") -> (output: T[N, Q, M * D])"),
      .derivative = {"value, sampling_locations, attention_weights = ms_deform_attn_backward(grad_output, ...)"},
      .run = run_forward,
      .common_calls = common_calls<false>,
  });

  operators.push_back({
      .signature = concat("ms_deform_attn_backward(grad_output: T[N, Q, M * D], ", kInputs,
                          ", want_grad_value: const bool = true, want_grad_locations: const bool = true,"
                          " want_grad_weights: const bool = true, strict_bounds: bool = false)"
                          " -> (grad_value: T[N, S, M, D]?,"
                          " grad_locations: U[N, Q, M, L, P, 2]?, grad_weights: V[N, Q, M, L, P]?)"),
      .run = run_backward,
      .common_calls = common_calls<true>,
  });
}

}  // namespace jitops::ops::ms_deform_attn
