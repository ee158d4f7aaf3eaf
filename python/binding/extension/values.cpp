#include "values.hpp"

#include <algorithm>
#include <bit>

#include "tensors.hpp"

namespace binding::extension {
namespace {

using Kind = Type::Kind;
using Value = jitops_ext_value;

template <class Container, class Item, class Convert>
Container collect(const Item* items, int64_t count, const Convert& convert) {
  Container container(count);
  PyObject** const slots = PySequence_Fast_ITEMS(container.ptr());
  for (int64_t index = 0; index < count; ++index) slots[index] = py::object(convert(items[index])).release().ptr();
  return container;
}

py::object tensor_of(const jitops_ext_tensor* handle) {
  return handle == nullptr ? py::none() : py::reinterpret_borrow<py::object>(python_of(handle->object));
}

py::object item_of(const py::tuple& known, int64_t number, const char* what) {
  if (number >= 0 && static_cast<size_t>(number) < known.size() && !known[number].is_none()) return known[number];
  throw py::type_error(std::string("this torch has no ") + what + " number " + std::to_string(number));
}

Value integer_value(int32_t kind, int64_t integer, int64_t count = 0) { return {kind, count, {.integer = integer}}; }

bool is_instance(py::handle object, const py::object& type) {
  return PyObject_TypeCheck(object.ptr(), reinterpret_cast<PyTypeObject*>(type.ptr())) != 0;
}

std::optional<Value> unless_failed(Value value) {
  if (PyErr_Occurred() == nullptr) return value;
  PyErr_Clear();
  return std::nullopt;
}

std::optional<Value> import_integer(py::handle object, const Type& type, bool converts) {
  PyObject* const given = object.ptr();
  if (PyFloat_Check(given) || (PyIndex_Check(given) == 0 && (!converts || PyNumber_Check(given) == 0))) return {};
  const auto whole = py::reinterpret_steal<py::object>(converts ? PyNumber_Long(given) : PyNumber_Index(given));
  if (!whole) return unless_failed({});
  if (!type.is_signed) {
    const uint64_t number = PyLong_AsUnsignedLongLong(whole.ptr());
    const std::optional<Value> value = unless_failed(integer_value(JITOPS_EXT_INT, static_cast<int64_t>(number), 1));
    return std::bit_width(number) <= static_cast<unsigned>(type.bits) ? value : std::nullopt;
  }
  const int64_t number = PyLong_AsLongLong(whole.ptr());
  const std::optional<Value> value = unless_failed(integer_value(JITOPS_EXT_INT, number));
  return (number >> (type.bits - 1)) == 0 || (number >> (type.bits - 1)) == -1 ? value : std::nullopt;
}

std::optional<Value> import_boolean(py::handle object, bool converts) {
  const PyNumberMethods* number = Py_TYPE(object.ptr())->tp_as_number;
  const bool has_truth = object.is_none() || (number != nullptr && number->nb_bool != nullptr);
  const bool is_exact =
      PyBool_Check(object.ptr()) || std::string_view(Py_TYPE(object.ptr())->tp_name).starts_with("numpy.bool");
  if (!is_exact && (!converts || !has_truth)) return {};
  return unless_failed(integer_value(JITOPS_EXT_BOOL, PyObject_IsTrue(object.ptr())));
}

std::optional<Value> import_real(py::handle object) {
  return unless_failed({JITOPS_EXT_FLOAT, 0, {.real = PyFloat_AsDouble(object.ptr())}});
}

std::optional<Value> import_complex(py::handle object) {
  const Py_complex number = PyComplex_AsCComplex(object.ptr());
  return unless_failed({JITOPS_EXT_COMPLEX, std::bit_cast<int64_t>(number.imag), {.real = number.real}});
}

std::optional<Value> import_text(py::handle object) {
  if (PyBytes_Check(object.ptr())) {
    return Value{JITOPS_EXT_BYTES, PyBytes_GET_SIZE(object.ptr()), {.text = PyBytes_AS_STRING(object.ptr())}};
  }
  if (PyByteArray_Check(object.ptr())) {
    return Value{JITOPS_EXT_BYTES, PyByteArray_GET_SIZE(object.ptr()), {.text = PyByteArray_AS_STRING(object.ptr())}};
  }
  Py_ssize_t bytes = 0;
  const char* text = PyUnicode_AsUTF8AndSize(object.ptr(), &bytes);
  return unless_failed({JITOPS_EXT_TEXT, bytes, {.text = text}});
}

std::optional<Value> import_number(py::handle object) {
  if (PyBool_Check(object.ptr())) return import_boolean(object, false);
  if (PyComplex_Check(object.ptr())) return import_complex(object);
  if (PyIndex_Check(object.ptr()) == 0) return import_real(object);
  const std::optional<Value> whole = import_integer(object, {.bits = 64, .is_signed = true}, false);
  return whole ? whole : import_integer(object, {.bits = 64}, false);
}

std::optional<Value> import_named(py::handle object, const py::object& type, const py::tuple& known, int32_t kind) {
  return is_instance(object, type) ? std::optional(integer_value(kind, number_in(known, object))) : std::nullopt;
}

// jitops._extension.classes has the other side.
std::optional<Value> import_instance(py::handle object, const Type& type) {
  static const py::handle offsets_name = PyUnicode_InternFromString("_jitops_offsets");
  static const py::handle address_name = PyUnicode_InternFromString("_jitops_address");
  const py::object offsets = py::getattr(py::type::handle_of(object), offsets_name, py::none());
  if (offsets.is_none() || !offsets.contains(type.name)) return {};
  const py::object address = py::getattr(object, address_name, py::none());
  if (address.is_none()) throw py::type_error(type_name(object) + ".__init__() has not been called");
  return unless_failed({JITOPS_EXT_OBJECT,
                        PyLong_AsLongLong(address.ptr()) + offsets[type.name].cast<int64_t>(),
                        {.object = handle_of(object.ptr())}});
}

Type parse_type(std::string_view& rest) {
  static constexpr std::array<std::string_view, 17> kNames{
      "Tensor", "bool",          "int",    "float", "complex",  "Scalar", "str",   "dtype", "device",
      "layout", "memory_format", "object", "any",   "optional", "list",   "tuple", "dict"};
  const std::string_view word = rest.substr(0, rest.find_first_of("[],"));
  rest.remove_prefix(word.size());
  if (word.starts_with("class ")) return {.kind = Kind::instance, .name = decode(word)};
  Type type{.is_signed = word.starts_with("int")};
  if (type.is_signed || word.starts_with("uint")) type.bits = std::stoi(std::string(word.substr(word.find('t') + 1)));
  const auto* name = std::ranges::find(kNames, type.bits > 0 ? "int" : word);
  if (name == kNames.end()) {
    py::set_error(PyExc_NotImplementedError,
                  decode("this module needs a newer jitops, for the type " + std::string(word)));
    throw py::error_already_set();
  }
  type.kind = static_cast<Kind>(name - kNames.begin());
  if (!rest.starts_with('[')) return type;
  do {
    rest.remove_prefix(1);
    if (!rest.starts_with(']')) type.items.push_back(parse_type(rest));
  } while (rest.starts_with(','));
  rest.remove_prefix(std::min<size_t>(1, rest.size()));
  return type;
}

}  // namespace

Type Type::parse(std::string_view text) { return parse_type(text); }

py::object to_python(const Value& value) {
  const auto& as = value.as;
  switch (value.kind) {
    case JITOPS_EXT_NONE: return py::none();
    case JITOPS_EXT_BOOL: return py::bool_(as.integer != 0);
    case JITOPS_EXT_INT: return value.count == 0 ? py::int_(as.integer) : py::int_(static_cast<uint64_t>(as.integer));
    case JITOPS_EXT_FLOAT: return py::float_(as.real);
    case JITOPS_EXT_COMPLEX: return owned(PyComplex_FromDoubles(as.real, std::bit_cast<double>(value.count)));
    case JITOPS_EXT_TEXT: return decode({as.text, static_cast<size_t>(value.count)});
    case JITOPS_EXT_BYTES: return py::bytes(as.text, value.count);
    case JITOPS_EXT_TENSOR: return tensor_of(as.tensor);
    case JITOPS_EXT_DTYPE: return item_of(host().dtypes, as.integer, "dtype");
    case JITOPS_EXT_DEVICE: return host().make_device(as.integer, value.count);
    case JITOPS_EXT_LAYOUT: return item_of(host().layouts, as.integer, "layout");
    case JITOPS_EXT_MEMORY_FORMAT: return item_of(host().memory_formats, as.integer, "memory format");
    case JITOPS_EXT_LIST: return collect<py::list>(as.items, value.count, to_python);
    case JITOPS_EXT_TUPLE: return collect<py::tuple>(as.items, value.count, to_python);
    case JITOPS_EXT_DICT: {
      py::dict dict;
      for (int64_t index = 0; index < value.count; index += 2)
        dict[to_python(as.items[index])] = to_python(as.items[index + 1]);
      return dict;
    }
    case JITOPS_EXT_SLICE:
      return owned(
          PySlice_New(to_python(as.items[0]).ptr(), to_python(as.items[1]).ptr(), to_python(as.items[2]).ptr()));
    case JITOPS_EXT_ELLIPSIS: return py::ellipsis();
    case JITOPS_EXT_OBJECT: return py::reinterpret_borrow<py::object>(python_of(as.object));
    case JITOPS_EXT_INTS:
      return collect<py::list>(as.integers, value.count, [](int64_t each) { return py::int_(each); });
    case JITOPS_EXT_FLOATS:
      return collect<py::list>(as.reals, value.count, [](double each) { return py::float_(each); });
    case JITOPS_EXT_BOOLS:
      return collect<py::list>(as.text, value.count, [](char each) { return py::bool_(each != 0); });
    case JITOPS_EXT_TENSORS: return collect<py::list>(as.tensors, value.count, tensor_of);
    default: throw py::type_error("this module needs a newer jitops, for values of kind " + std::to_string(value.kind));
  }
}

Importer::~Importer() { std::ranges::for_each(tensors_, release_handle); }

std::span<Value> Importer::make_values(size_t count) {
  return {std::pmr::polymorphic_allocator<Value>(&memory_).allocate(count), count};
}

std::optional<Value> Importer::import(py::handle object, const Type& type, bool converts) {
  switch (type.kind) {
    case Kind::tensor:
      if (!is_instance(object, host().tensor_type)) return {};
      return Value{JITOPS_EXT_TENSOR, 0, {.tensor = tensors_.emplace_back(make_handle(object))}};
    case Kind::boolean: return import_boolean(object, converts);
    case Kind::integer: return import_integer(object, type, converts);
    case Kind::real: return converts || PyFloat_Check(object.ptr()) ? import_real(object) : std::nullopt;
    case Kind::complex: return converts || PyComplex_Check(object.ptr()) ? import_complex(object) : std::nullopt;
    case Kind::scalar: return is_instance(object, host().tensor_type) ? std::nullopt : import_number(object);
    case Kind::text: return import_text(object);
    case Kind::dtype: return import_named(object, host().dtype_type, host().dtypes, JITOPS_EXT_DTYPE);
    case Kind::layout: return import_named(object, host().layout_type, host().layouts, JITOPS_EXT_LAYOUT);
    case Kind::memory_format:
      return import_named(object, host().memory_format_type, host().memory_formats, JITOPS_EXT_MEMORY_FORMAT);
    case Kind::device: {
      if (!is_instance(object, host().device_type)) return {};
      const auto [kind, index] = host().describe_device(object).cast<std::pair<int64_t, int64_t>>();
      return integer_value(JITOPS_EXT_DEVICE, kind, index);
    }
    case Kind::object: return Value{JITOPS_EXT_OBJECT, 0, {.object = handle_of(object.ptr())}};
    case Kind::instance: return import_instance(object, type);
    case Kind::any: return import_any(object);
    case Kind::optional: return object.is_none() ? Value{JITOPS_EXT_NONE} : import(object, type.items.at(0), converts);
    case Kind::list: return import_items(object, type, JITOPS_EXT_LIST, converts);
    case Kind::tuple: return import_items(object, type, JITOPS_EXT_TUPLE, converts);
    case Kind::dict: {
      if (!PyDict_Check(object.ptr())) return {};
      py::list flat;
      for (const auto& [key, mapped] : py::reinterpret_borrow<py::dict>(object)) {
        flat.append(key);
        flat.append(mapped);
      }
      return import_items(flat, type, JITOPS_EXT_DICT, converts);
    }
  }
  return {};
}

// The items take the type's own by turns.
std::optional<Value> Importer::import_items(py::handle object, const Type& type, int32_t kind, bool converts) {
  if (PySequence_Check(object.ptr()) == 0 || PyUnicode_Check(object.ptr()) || PyBytes_Check(object.ptr())) return {};
  // A copy, which no conversion of an item can change.
  auto copy = py::reinterpret_steal<py::object>(PySequence_Tuple(object.ptr()));
  if (!copy) return unless_failed({});
  PyObject* const items = keep(std::move(copy)).ptr();
  const auto count = static_cast<size_t>(PyTuple_GET_SIZE(items));
  if (type.kind == Kind::tuple && count != type.items.size()) return {};
  const std::span<Value> values = make_values(count);
  for (size_t index = 0; index < count; ++index) {
    const std::optional<Value> value =
        import(PyTuple_GET_ITEM(items, index), type.items.at(index % type.items.size()), converts);
    if (!value) return {};
    values[index] = *value;
  }
  return Value{kind, static_cast<int64_t>(count), {.items = values.data()}};
}

Value Importer::import_any(py::handle object) {
  constexpr int kMaxDepth = 32;  // a list may hold itself
  PyObject* const given = object.ptr();
  std::optional<Value> value = import(object, {.kind = Kind::tensor});
  if (value) return *value;
  if (object.is_none()) return {JITOPS_EXT_NONE};
  if (PyLong_Check(given) || PyFloat_Check(given) || PyComplex_Check(given)) {
    value = import_number(object);
  } else if (PyUnicode_Check(given)) {
    value = import_text(object);
    if (!value) value = import_text(keep(owned(PyUnicode_AsEncodedString(given, "utf-8", "surrogateescape"))));
  } else if ((PyTuple_Check(given) || PyList_Check(given)) && depth_ < kMaxDepth) {
    ++depth_;
    value = import_items(object, {.kind = Kind::list, .items = {{}}},
                         PyList_Check(given) ? JITOPS_EXT_LIST : JITOPS_EXT_TUPLE, true);
    --depth_;
  } else {
    for (const Kind kind : {Kind::dtype, Kind::device, Kind::layout, Kind::memory_format}) {
      if (!value) value = import(object, {.kind = kind});
    }
  }
  return value.value_or(Value{JITOPS_EXT_OBJECT, 0, {.object = handle_of(given)}});
}

}  // namespace binding::extension
