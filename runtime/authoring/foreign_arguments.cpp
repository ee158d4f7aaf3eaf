#include "authoring/foreign_arguments.hpp"

#include <algorithm>

#include "authoring/packer.hpp"
#include "authoring/parameters.cuh"
#include "core/error.hpp"

namespace jitops::authoring {
namespace {

size_t count_extra_codes(const Field& field) {
  size_t count = 0;
  for (const Field& inner : field.fields) count += inner.fields.empty() ? 3 : count_extra_codes(inner);
  return count;
}

class StructPacker {
 public:
  StructPacker(const Field& parameter, std::span<const uint32_t> extra_codes, char* bytes)
      : parameter_(parameter), codes_(extra_codes), bytes_(bytes) {}

  void pack(std::span<const ForeignValue> values) {
    for (const ForeignValue& given : values) pack(given);
    require_all(parameter_, concat("argument ", values[0].argument + 1));
  }

 private:
  static std::string describe(const Field& field) {
    return concat("a ", field.struct_name, " {", join(field.fields, ", ", [](const Field& each) { return each.name; }),
                  "}");
  }

  void pack(const ForeignValue& given) {
    const Field* field = &parameter_;
    std::string_view path = given.path.substr(given.path.empty() ? 0 : 1);
    while (!field->fields.empty()) {
      if (path.empty()) fail(ErrorKind::type, given.label(), " is ", describe(*field), "; pass a dict or a tuple");
      const std::string_view step = take_until(path, '.');
      const size_t index = parse_number<size_t>(step).value_or(std::ranges::find(field->fields, step, &Field::name) -
                                                               field->fields.begin());
      if (index >= field->fields.size()) fail(ErrorKind::type, given.label(), " is not in ", describe(*field));
      field = &field->fields[index];
    }
    const uint32_t code = codes_[field->codes];
    const uint32_t elements = codes_[field->codes + 2];
    const std::optional<size_t> element = path.empty() && elements == 1 ? 0 : parse_number<size_t>(path);
    if (!element || *element >= elements) {
      fail(ErrorKind::type, given.label(), " does not fit ", field->name, ", which holds ", elements, " value(s)");
    }
    const auto decoded = kernels::ParameterCode::decode(code);
    const size_t stride = decoded.kind == kernels::ParameterCode::scalar ? decoded.bytes : sizeof(void*);
    const bool is_accessor = decoded.kind > kernels::ParameterCode::pointer;
    authoring::pack(is_accessor && elements > 1 ? 0 : code, given,
                    bytes_ + codes_[field->codes + 1] + (*element * stride));
    given_.push_back(field);
  }

  void require_all(const Field& field, const std::string& label) const {
    for (const Field& inner : field.fields) {
      if (inner.fields.empty() && std::ranges::find(given_, &inner) == given_.end()) {
        fail(ErrorKind::type, label, " is ", describe(field), ", and lacks ", inner.name);
      }
      require_all(inner, concat(label, ".", inner.name));
    }
  }

  const Field& parameter_;
  std::span<const uint32_t> codes_;
  char* bytes_;
  std::vector<const Field*> given_;
};

}  // namespace

ForeignArguments::ForeignArguments(std::span<const uint32_t> codes, std::span<const Field> parameters,
                                   std::span<const ForeignValue> values) {
  size_t count = codes.size();
  for (const Field& each : parameters) count -= each.fields.empty() ? 0 : 1 + count_extra_codes(each);
  const std::span<const uint32_t> extra = codes.subspan(count);
  const size_t given_count = values.empty() ? 0 : values.back().argument + 1;
  if (given_count != count) fail(ErrorKind::type, "expected ", count, " arguments, got ", given_count);

  const auto is_struct = [&](size_t index) { return index < parameters.size() && !parameters[index].fields.empty(); };
  // In pairs of words, for a struct's alignment.
  const auto words_of = [&](size_t index) {
    const size_t bytes = is_struct(index) ? extra[parameters[index].codes] : most_packed_bytes(codes[index]);
    return 2 * kernels::ceil_div(bytes, 2 * sizeof(int64_t));
  };
  size_t total = 0;
  for (size_t index = 0; index < count; ++index) total += words_of(index);
  words_.resize(total);
  addresses_.reserve(count);

  int64_t* next = words_.data();
  for (size_t index = 0; index < count; next += words_of(index++)) {
    const std::span<const ForeignValue> own = std::ranges::equal_range(values, index, {}, &ForeignValue::argument);
    addresses_.push_back(next);
    if (own.empty()) fail(ErrorKind::type, "argument ", index + 1, " is empty");
    if (is_struct(index)) {
      StructPacker(parameters[index], extra, reinterpret_cast<char*>(next)).pack(own);
    } else if (own[0].path.empty()) {
      pack(codes[index], own[0], reinterpret_cast<char*>(next));
    } else {
      fail(ErrorKind::type, "argument ", index + 1,
           " is no struct of public fields, so it cannot be a dict or a tuple");
    }
  }
}

}  // namespace jitops::authoring
