// What the module asks of torch: tensors, operators, settings, autograd and the dispatcher.
#include <torch/library.h>

#include "frozen.h"

using at::Tensor;
using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

static auto facts(const Tensor& x) {
  return std::tuple(reinterpret_cast<int64_t>(x.data_ptr()), x.sizes().vec(), x.strides().vec(), x.numel(),
                    int(x.scalar_type()), x.is_cuda(), int(x.get_device()), int(x.layout()), x.is_contiguous());
}

static int64_t size_after_resize(Tensor x) {
  const Tensor alias = x;
  x.resize_({x.numel() + 3});
  return alias.size(0);
}

static int deleted = 0;

static Tensor wrapped() {
  return at::from_blob(
      new float[4]{1, 2, 3, 4}, {2, 2}, {1, 2},
      [](void* data) {
        delete[] static_cast<float*>(data);
        ++deleted;
      },
      at::kFloat);
}

// x is a matrix.
static variable_list operators(const Tensor& x) {
  using namespace torch::indexing;
  namespace F = torch::nn::functional;
  const std::vector<double> twice{2};
  Tensor edited = at::zeros(x.sizes(), x.options());
  edited.index_put_({Ellipsis, Slice(1, None)}, 5);
  return {at::add(x, x, 3),
          at::cat({x, x}, 1),
          x.sum({0}, true, at::kDouble),
          std::get<1>(x.max(1)),
          at::div(x, 2, "floor"),
          at::upsample_nearest1d(x.unsqueeze(0), std::nullopt, at::ArrayRef<double>(twice)),
          F::interpolate(x.index({None}), F::InterpolateFuncOptions().scale_factor(twice).mode(torch::kNearest)),
          x.index({1, Slice(None, None, 2)}),
          edited};
}

static auto settings() {
  return std::tuple(at::GradMode::is_enabled(), c10::InferenceMode::is_enabled(), at::autocast::is_enabled(),
                    at::autocast::get_autocast_gpu_dtype(), at::get_default_dtype_as_scalartype(),
                    at::globalContext().deterministicAlgorithms(),
                    at::globalContext().deterministicAlgorithmsWarnOnly());
}

static void change_settings(bool grad, at::ScalarType dtype, bool deterministic, int threads) {
  at::GradMode::set_enabled(grad);
  at::set_default_dtype(at::scalarTypeToTypeMeta(dtype));
  at::globalContext().setDeterministicAlgorithms(deterministic, deterministic);
  at::set_num_threads(threads);
}

// Whether each of the backends' flags, once turned over, reads so. It turns them back.
static std::vector<bool> flags_turn() {
  at::Context& context = at::globalContext();
  std::vector<bool> turned;
#define TURN(get, set)                      \
  {                                         \
    const bool was = context.get();         \
    context.set(!was);                      \
    turned.push_back(context.get() != was); \
    context.set(was);                       \
  }
  TURN(userEnabledCuDNN, setUserEnabledCuDNN)
  TURN(benchmarkCuDNN, setBenchmarkCuDNN)
  TURN(deterministicCuDNN, setDeterministicCuDNN)
  TURN(allowTF32CuDNN, setAllowTF32CuDNN)
  TURN(allowTF32CuBLAS, setAllowTF32CuBLAS)
  TURN(allowFP16ReductionCuBLAS, setAllowFP16ReductionCuBLAS)
  TURN(allowBF16ReductionCuBLAS, setAllowBF16ReductionCuBLAS)
  return turned;
}

template <class Mode>
static Tensor negated_under(const Tensor& x) {
  const Mode mode;
  return x.neg();
}

static variable_list modes(const Tensor& x) {
  RECORD_FUNCTION("frozen", {});
  return {negated_under<at::NoGradGuard>(x), negated_under<c10::InferenceMode>(x),
          negated_under<at::AutoDispatchBelowAutograd>(x), negated_under<at::AutoDispatchBelowADInplaceOrView>(x),
          x.neg()};
}

static variable_list draws(uint64_t seed) {
  at::manual_seed(seed);
  return {at::rand({3}, at::detail::getDefaultCPUGenerator()), at::rand({3}, at::detail::createCPUGenerator(seed + 1))};
}

// a b scale, and the place of a's greatest element.
struct Product : torch::autograd::Function<Product> {
  static variable_list forward(AutogradContext* context, const Tensor& a, double scale, const Tensor& b) {
    const Tensor place = a.argmax().to(a.scalar_type());
    context->save_for_backward({a, b});
    context->saved_data["scale"] = scale;
    context->mark_non_differentiable({place});
    return {a * b * scale, place};
  }
  static variable_list backward(AutogradContext* context, variable_list gradients) {
    const variable_list saved = context->get_saved_variables();
    const Tensor scaled = gradients[0] * context->saved_data["scale"].toDouble();
    return {context->needs_input_grad(0) ? scaled * saved[1] : Tensor(), Tensor(),
            context->needs_input_grad(1) ? scaled * saved[0] : Tensor()};
  }
};

// Returns the gradient of the sum of x squared, and leaves that plus one in x.grad.
static Tensor differentiate(Tensor x) {
  const Tensor total = Product::apply(x, 1.0, x)[0].sum();
  const Tensor slope = torch::autograd::grad({total}, {x}, {}, true)[0];
  x.mutable_grad() = at::ones_like(x);
  torch::autograd::backward({total});
  return slope;
}

static Tensor shift_on_cpu(const Tensor& x, double amount, int64_t times) { return x - amount * double(times); }
static Tensor shift_on_gpu(const Tensor& x, double amount, int64_t times) { return weigh(x) + amount * double(times); }

static Tensor shift_twice(const Tensor& x) {
  return c10::Dispatcher::singleton()
      .findSchemaOrThrow("frozen::shift", "")
      .typed<decltype(shift_on_cpu)>()
      .call(x, 1, 2);
}

// These run as the file is opened, before PyInit_frozen.
TORCH_LIBRARY(frozen, library) {
  library.def("shift(Tensor x, float amount=1., *, int times=1) -> Tensor", {at::Tag::pt2_compliant_tag});
  library.impl("shift", torch::kCPU, &shift_on_cpu);
  library.def("shift_twice", &shift_twice);
}
TORCH_LIBRARY_IMPL(frozen, CUDA, library) { library.impl("shift", &shift_on_gpu); }
TORCH_LIBRARY_FRAGMENT(frozen, library) { library.def("malformed_on_purpose(Tensor x) ->"); }

void bind_services(pybind11::module& module) {
  module.def("facts", facts);
  module.def("size_after_resize", size_after_resize);
  module.def("empty", [](const Tensor& x) { return at::empty({2, 3}, x.options()); });
  module.def("wrapped", wrapped);
  module.def("deleted", [] { return deleted; });
  module.def("operators", operators);
  module.def("settings", settings);
  module.def("change_settings", change_settings);
  module.def("flags_turn", flags_turn);
  module.def("modes", modes);
  module.def("draws", draws);
  module.def("warn", [] { TORCH_WARN("mind the ", 3); });
  module.def("product", [](const Tensor& a, double scale, const Tensor& b) { return Product::apply(a, scale, b); });
  module.def("differentiate", differentiate);
  module.def("mark_written", [](const Tensor& x) { torch::autograd::increment_version(x); });
}
