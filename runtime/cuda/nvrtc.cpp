#include "cuda/nvrtc.hpp"

#include <algorithm>
#include <atomic>
#include <memory>

#include "core/error.hpp"
#include "core/log.hpp"
#include "core/os/files.hpp"
#include "core/os/library.hpp"
#include "core/os/uninterrupted.hpp"
#include "core/stopwatch.hpp"
#include "jit/nvidia_search.hpp"

namespace jitops::cuda {
namespace {

// NVRTC opens its builtins by bare name, and pip's copy has no run path through which to find them. libtorch's
// archives also rename the file, adding a hash or dropping the version; once loaded, it answers to its soname.
void preload_builtins(const std::string& nvrtc_path, Version version) {
  const std::string folder = os::parent_folder(os::resolved_path(nvrtc_path).value_or(nvrtc_path));
  const std::string suffix = concat(".so.", version);
  std::vector<std::string> names{"libnvrtc-builtins" + suffix};
  for (const std::string& name : os::list_folder(folder)) {
    if (name.starts_with("libnvrtc-builtins-") && name.ends_with(suffix)) names.push_back(name);
  }
  names.emplace_back("libnvrtc-builtins.so");
  const auto exists = [&](const std::string& name) { return os::status(concat(folder, "/", name)).has_value(); };
  if (const auto name = std::ranges::find_if(names, exists); name != names.end())
    os::Library{concat(folder, "/", *name)};
}

// nvrtcVersion() omits the patch level, but PTX opens with "release 13.0, V13.0.88".
std::string exact_version(std::string_view ptx, Version version) {
  const std::string prefix = concat(", V", version, ".");
  const size_t start = ptx.find(prefix);
  if (start == std::string_view::npos) return to_text(version);
  ptx.remove_prefix(start + prefix.size());
  return concat(version, ".", take_until(ptx, '\n'));
}

// The numbers among a mangled name's template arguments, which are written Lj<digits>E.
std::vector<uint32_t> numbers_in(std::string_view mangled) {
  std::vector<uint32_t> numbers;
  for (size_t at = mangled.find("Lj"); at != std::string_view::npos; at = mangled.find("Lj")) {
    mangled.remove_prefix(at + 2);
    numbers.push_back(parse_number<uint32_t>(take_until(mangled, 'E')).value_or(0));
  }
  return numbers;
}

}  // namespace

Program device_program(const Variant& variant, int arch) {
  // Our kernels call multiply_add() where they want fusing, so that CPU and GPU round alike. Users expect nvcc's way.
  const bool is_ours = variant.kernel->author() == nullptr;
  return make_program(
      variant, Machine{arch},
      {"--std=c++20", "--device-as-default-execution-space", is_ours ? "--fmad=false" : "--disable-warnings"});
}

std::optional<Version> nvrtc_version_of(const CacheEntry& entry) {
  std::string_view text = entry.compiler;
  if (take_until(text, ' ') != "nvrtc") return std::nullopt;
  const std::optional<int> major = parse_number<int>(take_until(text, '.'));
  const std::optional<int> minor = parse_number<int>(take_until(text, '.'));
  if (!major || !minor) return std::nullopt;
  return Version{*major, *minor};
}

Nvrtc::Nvrtc(const std::string& path) {
  const Stopwatch stopwatch;
  const os::Library library(path);
  path_ = library.path();
  api_.for_each([&](auto& function, const char* name) { library.bind(function, name); });
  check(api_.nvrtcVersion(&version_.major, &version_.minor));
  if (version_.major < 12)
    fail(ErrorKind::unavailable, path_, " is NVRTC ", version_, ", and jitops needs 12 or newer");
  if (version_ >= Version{12, 8}) library.bind(set_flow_callback_, "nvrtcSetFlowCallback");
  preload_builtins(path_, version_);

  int count = 0;
  check(api_.nvrtcGetNumSupportedArchs(&count));
  archs_.resize(count);
  check(api_.nvrtcGetSupportedArchs(archs_.data()));
  log("opened NVRTC ", version_, " at ", path_, " in ", stopwatch.milliseconds(), " ms");
}

bool Nvrtc::supports(Target target) const { return std::ranges::find(archs_, target.arch) != archs_.end(); }

void Nvrtc::check(int result) const {
  if (result != 0) fail(ErrorKind::compile, path_, " failed with ", api_.nvrtcGetErrorString(result));
}

std::vector<std::string> Nvrtc::options_for(const Program& program, Target target) const {
  std::vector<std::string> options = program.options;
  options.push_back(concat("--gpu-architecture=", target));
  // Saves a fifth of a small compile, by leaving out textures and the device runtime.
  if (version_ >= Version{12, 4} && !program.is_foreign) options.emplace_back("--minimal");
  // Left to keep its own cache, NVRTC initialises the driver, after which the process cannot fork.
  if (version_ >= Version{12, 9}) options.emplace_back("--no-cache");
  for (const std::string& folder : nvidia_include_folders(program, NvrtcPlace{path_, version_.major})) {
    options.push_back("--include-path=" + folder);
  }
  return options;
}

CacheEntry Nvrtc::compile_here(const Program& program, Target target, const std::vector<std::string>& options) const {
  std::vector<const char*> header_texts;
  std::vector<const char*> header_names;
  for (const SourceFile& header : program.includable_files()) {
    header_texts.push_back(header.text.data());  // NOLINT(*-stringview-data-usage): ends in a NUL
    header_names.push_back(header.name.data());  // NOLINT(*-stringview-data-usage)
  }
  NvrtcProgram handle = nullptr;
  check(api_.nvrtcCreateProgram(&handle, program.source.c_str(), "entry.cu", static_cast<int>(header_names.size()),
                                header_texts.data(), header_names.data()));
  const std::unique_ptr<NvrtcProgram, decltype(api_.nvrtcDestroyProgram)> owner(&handle, api_.nvrtcDestroyProgram);
  if (program.is_optional && set_flow_callback_ != nullptr) {
    const auto is_cancelled = [](void* /*payload*/, void* /*reserved*/) {
      return os::Uninterrupted::delays_exit() ? 1 : 0;
    };
    check(set_flow_callback_(handle, is_cancelled, nullptr));
  }
  const auto fetch = [&](auto get_size, auto get_bytes) {
    size_t size = 0;
    check(get_size(handle, &size));
    std::string bytes(size, '\0');
    check(get_bytes(handle, bytes.data()));
    return bytes;
  };

  std::vector<std::string> expressions;
  if (program.is_foreign) expressions.push_back("&" + program.entry);
  for (const VariableUse& use : program.variables) {
    expressions.push_back("&" + use.storage);
    if (!use.pointer.empty()) expressions.push_back("&" + use.pointer);
  }
  for (const std::string& expression : expressions) check(api_.nvrtcAddNameExpression(handle, expression.c_str()));
  // An empty kernel, in whose mangled name the compiler spells out the entry point's parameters.
  const std::string speller = "jitops::kernels::spell<jitops_Codes>";
  if (program.tells_parameters) check(api_.nvrtcAddNameExpression(handle, speller.c_str()));
  const auto mangled = [&](const std::string& expression) -> std::string {
    const char* name = nullptr;
    check(api_.nvrtcGetLoweredName(handle, expression.c_str(), &name));
    return name;
  };

  std::vector<const char*> option_texts(options.size());
  std::ranges::transform(options, option_texts.begin(), &std::string::c_str);
  if (const int result = api_.nvrtcCompileProgram(handle, static_cast<int>(options.size()), option_texts.data())) {
    const std::string messages = fetch(api_.nvrtcGetProgramLogSize, api_.nvrtcGetProgramLog);
    fail(ErrorKind::compile, "NVRTC ", version_, " could not compile ", program.name, " for ", target, " (",
         api_.nvrtcGetErrorString(result), "):\n",
         program.in_users_terms(trim(messages.substr(0, messages.find('\0')))));
  }

  std::string symbols = program.is_foreign ? "" : program.entry;
  for (const std::string& each : expressions) symbols += (symbols.empty() ? "" : " ") + mangled(each);
  const std::string ptx = fetch(api_.nvrtcGetPTXSize, api_.nvrtcGetPTX);
  return {
      .identity = program.identity(),
      .kernel = program.name,
      .target = to_text(target),
      .compiler = "nvrtc " + exact_version(ptx, version_),
      .symbol = symbols,
      .parameters = program.tells_parameters ? numbers_in(mangled(speller)) : std::vector<uint32_t>(),
      .image = target.is_ptx ? ptx : fetch(api_.nvrtcGetCUBINSize, api_.nvrtcGetCUBIN),
  };
}

CacheEntry Nvrtc::compile(const Program& program, Target target) const {
  const os::Uninterrupted uninterrupted;
  const Stopwatch stopwatch;
  const std::vector<std::string> options = options_for(program, target);
  CacheEntry entry;
  os::run_with_large_stack([&] { entry = compile_here(program, target, options); });
  if (!has_compiled_.exchange(true)) os::Uninterrupted::precede_exit_handlers();
  log("compiled: ", program.name, " for ", target, " with NVRTC ", version_, " in ", stopwatch.milliseconds(), " ms");
  return entry;
}

}  // namespace jitops::cuda
