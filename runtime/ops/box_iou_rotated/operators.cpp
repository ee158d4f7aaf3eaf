#include "box_iou_rotated/generic.cuh"
#include "box_iou_rotated/sort_vertices.cuh"
#include "dispatch/family.hpp"

namespace jitops::ops::box_iou_rotated {
namespace {

using namespace kernels::box_iou_rotated;

constinit Kernel all_pairs{"box_iou_rotated/generic.cuh", "box_iou_rotated::AllPairs"};
constinit TunedKernel<PairsParams> tiled{"box_iou_rotated/tiled.cuh", "box_iou_rotated::Tiled"};
constinit Kernel aligned{"box_iou_rotated/generic.cuh", "box_iou_rotated::Aligned"};
constinit Kernel aligned_backward{"box_iou_rotated/generic.cuh", "box_iou_rotated::AlignedBackward"};
constinit Kernel sort_vertices{"box_iou_rotated/sort_vertices.cuh", "box_iou_rotated::SortVertices"};

// Clipping one pair takes about as long as this many memory accesses.
constexpr int64_t kPairCost = 100;

Operands operands_of(const Arguments& arguments) {
  return {{any_float_view_of<2>(arguments.tensor("boxes1")), any_float_view_of<2>(arguments.tensor("boxes2"))},
          arguments.flag("iof") ? Ratio::iof : Ratio::iou,
          arguments.flag("clockwise")};
}

Precision precision_of(const Arguments& arguments) {
  return Precision::of(arguments.tensor("boxes1"), arguments.tensor("boxes2"));
}

struct Pairs {
  PairsParams params;
  Precision precision;
  int64_t bands;  // of kTileSide rows
  int64_t columns;
};

OneLaunch<PairsParams> plan_tiled(const Pairs& pairs, GpuSize /*gpu*/) {
  const Grid grid{pairs.bands * ceil_div(pairs.columns, kTiledThreads), kTiledThreads};
  return {tiled.with({pairs.precision.values, pairs.precision.coordinates}, grid), pairs.params};
}

void run_generic(const Call& call, const Pairs& pairs) {
  pairs.precision.with_types([&]<class, class Real>() {
    run_loop<AllPairs<Real>>(call, all_pairs(pairs.precision.coordinates), pairs.params,
                             pairs.bands * ceil_div(pairs.columns, kTileSide), 4 * kTileSide * kTileSide);
  });
}

constexpr Candidate<Pairs> kCandidates[]{
    {.name = "tiled", .attempt = planned_by<plan_tiled>},
    {.name = "generic", .attempt = fallback<run_generic>},
};

void run_all_pairs(const Call& call) {
  const Tensor& output = call.outputs[0];
  if (output.elements() == 0) return;
  const PairsParams params{operands_of(call.arguments), any_float_view_of<2>(output)};
  run_best(call, "box_iou_rotated", kCandidates,
           {params, precision_of(call.arguments), ceil_div(output.sizes[0], kTileSide), output.sizes[1]});
}

void run_aligned(const Call& call) {
  const Tensor& output = call.outputs[0];
  const Precision precision = precision_of(call.arguments);
  precision.with_types([&]<class, class Real>() {
    run_loop<Aligned<Real>>(call, aligned(precision.coordinates),
                            {operands_of(call.arguments), any_float_view_of<1>(output)}, output.sizes[0], kPairCost);
  });
}

void run_aligned_backward(const Call& call) {
  const Tensor& grad = call.arguments.tensor("grad_output");
  const AlignedBackward::Params params{operands_of(call.arguments),
                                       any_float_view_of<1>(grad),
                                       {any_float_view_of<2>(call.outputs[0]), any_float_view_of<2>(call.outputs[1])}};
  run_loop<AlignedBackward>(call, aligned_backward(), params, 2 * grad.sizes[0], 2 * kPairCost);
}

void run_sort_vertices(const Call& call) {
  const Tensor& mask = call.arguments.tensor("mask");
  const SortVertices::Params params{any_float_view_of<4>(call.arguments.tensor("vertices")), view_of<3>(mask),
                                    view_of<3>(call.outputs[0])};
  run_loop<SortVertices>(call, sort_vertices(), params, mask.sizes[0] * mask.sizes[1], kPairCost);
}

Tensor sample_boxes(Dtype dtype) { return sample_tensor(dtype, {100, kBoxColumns}); }

std::vector<SampleCall> common_calls() {
  std::vector<SampleCall> calls;
  calls.reserve(kFloatDtypes.size());
  for (const Dtype dtype : kFloatDtypes) calls.push_back({{sample_boxes(dtype), sample_boxes(dtype)}});
  return calls;
}

}  // namespace

void define(std::vector<Operator>& operators) {
  operators.push_back({
      .signature = "box_iou_rotated(boxes1: T[M, 5], boxes2: U[K, 5], iof: bool = false, clockwise: bool = true)"
                   " -> (output: T[M, K])",
      .run = run_all_pairs,
      .common_calls = common_calls,
  });

  operators.push_back({
      .signature = "box_iou_rotated_aligned(boxes1: T[M, 5], boxes2: U[M, 5], iof: bool = false,"
                   " clockwise: bool = true) -> (output: T[M])",
      .derivative = {"boxes1, boxes2 = box_iou_rotated_aligned_backward(grad_output, ...)"},
      .run = run_aligned,
      .common_calls = common_calls,
  });

  operators.push_back({
      .signature = "box_iou_rotated_aligned_backward(grad_output: T[M], boxes1: T[M, 5], boxes2: U[M, 5],"
                   " iof: bool = false, clockwise: bool = true) -> (grad_boxes1: T[M, 5], grad_boxes2: U[M, 5])",
      .run = run_aligned_backward,
      .common_calls =
          [] {
            const Tensor boxes = sample_boxes(Dtype::float32);
            return std::vector<SampleCall>{{{sample_tensor(boxes.dtype, {boxes.sizes[0]}), boxes, boxes}}};
          },
  });

  operators.push_back({
      .signature = "sort_vertices(vertices: T[B, N, 24, 2], mask: bool[B, N, 24]) -> (order: int32[B, N, 9])",
      .run = run_sort_vertices,
      .common_calls =
          [] {
            return std::vector<SampleCall>{
                {{sample_tensor(Dtype::float32, {1, 1, 24, 2}), sample_tensor(Dtype::boolean, {1, 1, 24})}}};
          },
  });
}

}  // namespace jitops::ops::box_iou_rotated
