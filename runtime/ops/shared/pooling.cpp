#include "ops/shared/pooling.hpp"

#include "dispatch/planner.hpp"
#include "ops/shared/roi_checks.hpp"

namespace jitops::pooling {
namespace {

void check_settings(const Arguments& arguments) {
  check_spatial_scale(arguments.real("spatial_scale"));
  if (arguments.takes("sampling_ratio")) check_sampling_ratio(arguments.integer("sampling_ratio"));
}

}  // namespace

void check_forward(const Arguments& arguments) {
  const Tensor& input = arguments.tensor("input");
  check_output_size(arguments.integer("output_height"), arguments.integer("output_width"));
  check_map_size(input.sizes[2], input.sizes[3]);
  check_settings(arguments);
}

void check_backward(const Arguments& arguments) {
  const Tensor& grad = arguments.tensor("grad_output");
  check_output_size(grad.sizes[2], grad.sizes[3]);
  check_map_size(arguments.integer("height"), arguments.integer("width"));
  check_settings(arguments);
}

Problem complete(const Call& call, Problem particular, const Tensor& map, const Tensor& pooled) {
  const Tensor& boxes = call.arguments.tensor("boxes");
  if (call.backend.is_cpu()) check_image_indices(boxes, map.sizes[0]);
  particular.boxes = any_float_view_of<2>(boxes);
  particular.map = view_of<4>(map);
  particular.pooled = view_of<4>(pooled);
  particular.scale = call.arguments.real("spatial_scale");
  return particular;
}

std::vector<SampleCall> generic_calls(int64_t box_columns, MakeCall make) {
  std::vector<SampleCall> calls;
  for (const Dtype dtype : kFloatDtypes) {
    for (const Dtype coordinates : {Dtype::float32, Dtype::float64}) {
      calls.push_back({make(sample_tensor(dtype, {1, 64, 1, 1}), sample_tensor(coordinates, {1, box_columns})), false});
    }
  }
  return calls;
}

Values sample_forward(const Tensor& map, const Tensor& boxes) { return {map, boxes, map.sizes[2], map.sizes[3]}; }

Values sample_backward(const Tensor& map, const Tensor& boxes) {
  return {map, boxes, map.sizes[0], map.sizes[2], map.sizes[3]};
}

}  // namespace jitops::pooling
