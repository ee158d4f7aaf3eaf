#include "dispatch/family.hpp"
#include "lane_interp/generic.cuh"

namespace jitops::ops::lane_interp {
namespace {

using namespace kernels::lane_interp;

constinit Kernel interpolate{"lane_interp/generic.cuh", "lane_interp::Interpolate"};

void run(const Call& call) {
  const Tensor& points = call.arguments.tensor("points");
  const Tensor& locations = call.arguments.tensor("locations");
  const Tensor& output = call.outputs[0];
  if (output.elements() == 0) return;
  const int key_axis = call.arguments.integer("direction") == 0 ? 1 : 0;
  const Lanes lanes{view_of<4>(points), any_float_view_of<1>(locations), view_of<4>(output), key_axis};
  run_loop<Interpolate>(call, interpolate, Precision::of(points, locations), lanes, output.elements() / 2,
                        points.sizes[2] + 2);
}

std::vector<SampleCall> common_calls() {
  std::vector<SampleCall> calls;
  for (const Dtype dtype : kFloatDtypes) {
    for (const Dtype locations : {Dtype::float32, Dtype::float64}) {
      calls.push_back({{sample_tensor(dtype, {1, 4, 35, 2}), sample_tensor(locations, {18}), int64_t{0}}});
    }
  }
  return calls;
}

}  // namespace

void define(std::vector<Operator>& operators) {
  operators.push_back({
      .signature = "lane_interp(points: T[B, L, P, 2], locations: U[Q], direction: int) -> (output: T[B, L, Q, 2])",
      .check = [](const Arguments& arguments) { arguments.require_range("direction", 0, 1); },
      .run = run,
      .common_calls = common_calls,
  });
}

}  // namespace jitops::ops::lane_interp
