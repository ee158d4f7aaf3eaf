// What the module offers to Python: every kind of value, classes, enumerations and errors.
#include <complex>
#include <thread>

#include "frozen.h"

namespace py = pybind11;

enum class Colour { red, blue = 4 };
enum Flag { kLow = 1, kHigh = 2 };

struct Named {
  virtual ~Named() = default;
  std::string name = "box";
};

struct Counted {
  Counted() { ++alive; }
  Counted(const Counted&) = delete;
  ~Counted() { --alive; }

  static inline int alive = 0;
  int number = 7;
};

// One of the two bases is at an offset.
struct Box : Named, Counted {
  explicit Box(double side) : side(side) {}
  double side;
};

static void bind_values(py::module& module) {
  module.def("numbers", [](bool truth, int8_t small, uint64_t large, double real, std::complex<double> complex) {
    return std::tuple(!truth, small - 1, large + 1, real / 2, std::conj(complex));
  });
  module.def("integers",
             [](uint8_t a, int16_t b, uint16_t c, int32_t d, uint32_t e) { return int64_t{a} + b + c + d + e; });
  module.def("text", [](const std::string& text) { return std::pair(text + "!", text.size()); });
  module.def("scalar", [](const at::Scalar& number) { return number; });
  module.def("options", [](at::ScalarType dtype, at::Device device, at::Layout layout, at::MemoryFormat format) {
    return std::tuple(int(dtype), int(device.type()), int(device.index()), int(layout), int(format));
  });
  module.def("constants", [] {
    return std::tuple(at::kBFloat16, at::Device("cuda:1"), at::kSparse, at::MemoryFormat::ChannelsLast, at::Tensor());
  });
  module.def("containers", [](std::map<std::string, std::vector<int64_t>> lists,
                              std::optional<std::pair<std::string, int64_t>> extra) {
    if (extra) lists[extra->first].push_back(extra->second);
    return lists;
  });
  module.def(
      "scale", [](double x, double by, double plus) { return x * by + plus; }, "Multiplies and adds.", py::arg("x"),
      py::arg("by") = 2.0, py::kw_only(), py::arg("plus") = 0.0);
  module.def("overloaded", [](int64_t) { return "int"; });
  module.def("overloaded", [](const at::Tensor&) { return "Tensor"; });
}

static void bind_objects(py::module& module) {
  module.def("call", [](const py::object& function) {
    const py::object root = py::module::import("math").attr("sqrt")(9.0);
    return function(root, py::arg("named") = 4).cast<double>() + 1;
  });
  module.def("on_thread", [](const at::Tensor& x) {
    const py::gil_scoped_release released;
    at::Tensor result;
    std::thread([&] { result = x.neg(); }).join();
    return result;
  });
  module.def("refuse", [](int64_t number) { TORCH_CHECK_VALUE(number < 0, "not negative: ", number); });
  module.def("catches_index_error", [](const at::Tensor& x, int64_t place) {
    try {
      x.select(0, place);
    } catch (const c10::IndexError&) {
      return true;
    }
    return false;
  });
  module.def_submodule("inner").attr("answer") = 42;
}

static void bind_classes(py::module& module) {
  py::enum_<Colour>(module, "Colour").value("RED", Colour::red).value("BLUE", Colour::blue);
  py::enum_<Flag>(module, "Flag", py::arithmetic()).value("LOW", kLow).value("HIGH", kHigh).export_values();
  py::class_<Named>(module, "Named").def_readonly("name", &Named::name);
  py::class_<Counted>(module, "Counted").def_readwrite("number", &Counted::number).def_static("alive", [] {
    return Counted::alive;
  });
  py::class_<Box, Named, Counted>(module, "Box")
      .def(py::init<double>())
      .def("area", [](const Box& self) { return self.side * self.side; })
      .def(
          "__eq__", [](const Box& a, const Box& b) { return a.side == b.side; }, py::is_operator())
      .def("itself", [](Box& self) { return &self; }, py::return_value_policy::reference);
  module.def("new_box", []() -> Named* { return new Box(3); });
  module.def("other", [](Colour colour) { return colour == Colour::red ? Colour::blue : Colour::red; });
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, module) {
  bind_values(module);
  bind_objects(module);
  bind_classes(module);
  bind_services(module);
  bind_runtime(module);
  bind_kernels(module);
}
