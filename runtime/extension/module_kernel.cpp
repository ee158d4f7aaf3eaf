#include "extension/module_kernel.hpp"

#include "core/error.hpp"

namespace jitops::extension {
namespace {

using frontend::DeviceSource;

std::mutex guard;

// The place of the first `wanted` from `at` on that no brackets enclose.
size_t find_outside_brackets(std::string_view text, char wanted, size_t at = 0) {
  for (int depth = 0; at < text.size(); ++at) {
    if (text[at] == wanted && depth == 0) return at;
    depth += (text[at] == '<' || text[at] == '(' ? 1 : 0) - (text[at] == '>' || text[at] == ')' ? 1 : 0);
  }
  return std::string_view::npos;
}

// From `float act<float>(float)`, `act<float>`.
std::string without_signature(std::string_view function) {
  std::string_view name = function.substr(0, find_outside_brackets(function, '('));
  for (size_t space = 0; (space = find_outside_brackets(name, ' ')) < name.size();) name.remove_prefix(space + 1);
  return std::string(name);
}

// Without what a demangler adds, and a source could not say.
std::string as_source(std::string_view spelling) {
  std::string text(spelling);
  for (const std::string_view part : {"(anonymous namespace)::", "__cxx11::", "__1::"}) {
    for (size_t at = text.find(part); at != std::string::npos; at = text.find(part, at)) text.erase(at, part.size());
  }
  // A function that is a template's argument comes as `&(act(float))`.
  for (size_t at = text.find("&("); at != std::string::npos; at = text.find("&(", at + 1)) {
    const size_t end = find_outside_brackets(text, ')', at + 2);
    if (end == std::string::npos || at == 0 || std::string_view("< ").find(text[at - 1]) > 1) continue;
    text.replace(at + 1, end - at, without_signature(std::string_view(text).substr(at + 2, end - at - 2)));
  }
  // libc++ leaves out the outer brackets.
  for (size_t at = text.find('&'); at != std::string::npos; at = text.find('&', at + 1)) {
    if (at == 0 || std::string_view("< ").find(text[at - 1]) > 1) continue;
    const size_t end = std::min(find_outside_brackets(text, ',', at), find_outside_brackets(text, '>', at));
    if (end == std::string::npos || text[end - 1] != ')') continue;
    text.replace(at + 1, end - at - 1, without_signature(std::string_view(text).substr(at + 1, end - at - 1)));
  }
  return text;
}

}  // namespace

frontend::SourceFiles files_of(const jitops_ext_unit& unit) {
  frontend::SourceFiles files{.top_files = {0, 1}};
  for (const jitops_ext_file& file : std::span(unit.files, unit.file_count)) {
    files.texts.push_back({std::string(file.text, file.bytes), file.name});
  }
  for (const jitops_ext_include& each : std::span(unit.includes, unit.include_count)) {
    files.includes[{each.from, each.spelling}] = each.to;
  }
  return files;
}

struct ModuleKernel::Unit {
  explicit Unit(const jitops_ext_unit& unit)
      : source(DeviceSource::Kind::extension, files_of(unit)), options(unit.options) {}

  static std::map<const jitops_ext_unit*, Unit>& all() {
    static auto& units = *new std::map<const jitops_ext_unit*, Unit>;
    return units;
  }

  static Unit& of(const jitops_ext_unit& given) {
    const os::Uninterrupted uninterrupted;
    const std::scoped_lock lock(guard);
    return all().try_emplace(&given, given).first->second;
  }

  ModuleKernel& kernel(const std::string& name, const std::string& type, std::span<const uint32_t> bytes) {
    const os::Uninterrupted uninterrupted;
    const std::scoped_lock lock(guard);
    return kernels.try_emplace({name, type}, *this, name, type, std::vector(bytes.begin(), bytes.end())).first->second;
  }

  DeviceSource source;
  std::string options;
  std::map<std::pair<std::string, std::string>, ModuleKernel> kernels;
};

ModuleKernel& ModuleKernel::find(const jitops_ext_unit& unit, std::string_view name, std::string_view type,
                                 std::span<const uint32_t> parameter_bytes) {
  const std::string plain = without_signature(as_source(name));
  // A local type's name has its function's parameters in it, and a lambda's has braces.
  if (plain.find(")::") != std::string::npos || plain.find_first_of("{$'") != std::string::npos) {
    fail(ErrorKind::compile,
         "jitops cannot launch a kernel on a lambda, or on a class that is declared in a function; ",
         "declare a functor outside the function. The kernel is ", plain);
  }
  return Unit::of(unit).kernel(plain, as_source(type), parameter_bytes);
}

ModuleKernel& ModuleKernel::holding(const jitops_ext_unit& unit, const std::string& variable) {
  return Unit::of(unit).kernel(variable, {}, {});
}

SharedVariable& ModuleKernel::variable(const jitops_ext_unit& unit, const std::string& name) {
  return Unit::of(unit).source.variable(name);
}

const DeviceSource& ModuleKernel::source(const jitops_ext_unit& unit) { return Unit::of(unit).source; }

std::vector<Variant> ModuleKernel::all_variants() {
  const os::Uninterrupted uninterrupted;
  const std::scoped_lock lock(guard);
  std::vector<Variant> variants;
  for (const auto& [given, unit] : Unit::all()) {
    for (const auto& [key, kernel] : unit.kernels) variants.push_back(kernel.variant());
  }
  return variants;
}

ModuleKernel::ModuleKernel(const Unit& unit, std::string name, std::string type, std::vector<uint32_t> parameter_bytes)
    : unit_(unit),
      name_(std::move(name)),
      type_(std::move(type)),
      parameter_bytes_(std::move(parameter_bytes)),
      kernel_(*this, name_),
      variant_(kernel_()) {}

Variant ModuleKernel::variant_for(int threads) {
  // Every GPU gives a block 64 Ki registers.
  return kernel_(std::min(255, 65536 / static_cast<int>(std::bit_ceil(static_cast<unsigned>(threads)))));
}

bool ModuleKernel::depends_on_arch() const { return unit_.source.depends_on_arch(); }

Program ModuleKernel::write(const Constants& constants, Machine machine) const {
  Program program = unit_.source.program(concat(name_, " ", type_), machine, "authoring/parameters.cuh");
  program.is_foreign = true;
  if (type_.empty()) {
    program.entry = "jitops_holder";
    program.source += "__global__ void jitops_holder() {}\n";
  } else {
    // The cast chooses among overloads, and deduces whatever template arguments the name leaves out.
    program.entry = concat("*static_cast<", type_, ">(&", name_, ")");
    program.source += concat("static_assert(jitops::kernels::has_sizes<", join(parameter_bytes_, ", "), ">(&",
                             program.entry, "), \"a parameter has another size on the host than on the device\");\n");
  }
  const int64_t registers = constants[0].value;
  for (const std::string_view option : split(unit_.options, " ")) {
    if (machine.is_emulator() && !option.starts_with("-D")) continue;
    if (registers > 0 && option.starts_with("--maxrregcount")) continue;
    program.options.emplace_back(option);
  }
  if (registers > 0) program.options.push_back(concat("--maxrregcount=", registers));
  return program;
}

}  // namespace jitops::extension
