// detect MODEL [DEVICE]: calls two operators, then runs a Mask R-CNN from export_model.py with no libtorchvision.
#include <ATen/ops/arange.h>
#include <ATen/ops/tensor.h>
#include <torch/csrc/jit/serialization/import.h>

#include <iostream>
#include <jitops/torch.hpp>

namespace {

void call_operators(at::Device device) {
  const auto floats = at::TensorOptions(at::kFloat).device(device);
  const at::Tensor boxes = at::tensor({0, 0, 4, 4, 0, 0, 4, 5, 4, 4, 7, 7}, floats).view({3, 4});
  const at::Tensor keep = jitops::nms(boxes, at::tensor({0.1, 0.9, 0.5}, floats), 0.5);
  std::cout << "nms keeps " << keep[0].item<int64_t>() << " and " << keep[1].item<int64_t>() << '\n';

  at::Tensor features = at::arange(64, floats).view({1, 1, 8, 8}).requires_grad_();
  const at::Tensor crops = jitops::roi_align(features, {boxes.index_select(0, keep)}, /*output_size=*/2);
  crops.sum().backward();
  std::cout << "roi_align gives " << crops.sizes() << " with mean " << crops.mean().item<float>()
            << ", and a gradient with sum " << features.grad().sum().item<float>() << '\n';
}

// The file also holds an image, and what Python found in it with torchvision's own operators.
bool detects_as_python_does(const char* path, at::Device device) {
  jitops::register_torchvision_ops();
  torch::jit::Module model = torch::jit::load(path, device);

  const c10::NoGradGuard no_grad;
  at::globalContext().setAllowTF32CuDNN(false);
  const c10::List<at::Tensor> images({model.attr("sample_image").toTensor()});
  const c10::IValue losses_and_detections = model.forward({images});
  const auto found = losses_and_detections.toTupleRef().elements()[1].toListRef()[0].toGenericDict();
  std::cout << found.at("labels").toTensor().size(0) << " detections\n";

  bool agrees = true;
  for (const auto& [name, tolerance] : {std::pair{"labels", 0.0}, {"scores", 1e-4}, {"boxes", 1e-2}, {"masks", 1e-3}}) {
    const at::Tensor ours = found.at(name).toTensor();
    const at::Tensor pythons = model.attr(std::string("sample_") + name).toTensor();
    TORCH_CHECK(ours.sizes() == pythons.sizes(), name, " have shape ", ours.sizes(), ", not ", pythons.sizes());
    const auto difference = ours.sub(pythons).abs().max().item<double>();
    std::cout << name << " differ from Python's by " << difference << " (tolerance " << tolerance << ")\n";
    agrees = agrees && difference <= tolerance;
  }
  return agrees;
}

}  // namespace

int main(int count, char** arguments) try {
  TORCH_CHECK(count == 2 || count == 3, "usage: detect MODEL [cpu | cuda]");
  const at::Device device(count == 3 ? arguments[2] : "cpu");
  call_operators(device);
  return detects_as_python_does(arguments[1], device) ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
