#include "cpu/emulator.hpp"

#include <algorithm>
#include <system_error>

#include "core/error.hpp"
#include "core/log.hpp"
#include "core/os/files.hpp"
#include "core/os/library.hpp"
#include "core/stopwatch.hpp"
#include "cpu/block_scheduler.hpp"
#include "jit/disk_cache.hpp"
#include "jit/host_compiler.hpp"
#include "jit/nvidia_search.hpp"
#include "jit/program.hpp"

namespace jitops::cpu {
namespace {

constexpr std::string_view kTarget = "emulator";
constexpr std::string_view kWatchOption = "-fsanitize=thread";

std::atomic<bool> watches_accesses = false;

Program emulator_program(const Variant& variant) {
  std::vector<std::string> options{"-std=c++20",
                                   "-O1",
                                   "-shared",
                                   "-fPIC",
                                   "-fvisibility=hidden",
                                   "-fno-strict-aliasing",
                                   "-ffp-contract=off",
                                   "-fno-exceptions",
                                   "-fpermissive",
                                   "-w"};
  // As on a GPU, a function that the kernel never calls may name one that its file does not define.
  options.insert(options.end(), {"-ffunction-sections", "-Wl,--gc-sections"});
  // A large local array would otherwise jump over its stack's guard.
  options.emplace_back("-fstack-clash-protection");
  // Kernels get checked whenever the process is. A GPU faults on a misaligned vector, and x86 may not.
  const bool has_sanitizer = os::process_has_symbol("__asan_init");
  if (has_sanitizer) {
    options.insert(options.end(), {"-g1", "-fsanitize=address,alignment,bounds", "-fno-sanitize-recover=all"});
  } else {
    // With these, g++ lets a function end without returning its value, as nvcc does.
    options.insert(options.end(), {"-fsanitize=unreachable", "-fsanitize-undefined-trap-on-error"});
  }
  const bool is_watched = !has_sanitizer && (watches_accesses || settings().debug);
  // With DWARF 5, addr2line names the wrong file for some functions.
  if (is_watched)
    options.insert(options.end(), {std::string(kWatchOption), "-gdwarf-4", "-g1", "-fno-threadsafe-statics"});
  Program program = make_program(variant, Machine::emulator(), std::move(options));
  if (is_watched) {
    program.source += concat("#include \"", kWatchHeader, "\"\n");
    program.headers.push_back(*std::ranges::find(embedded_sources(), kWatchHeader, &SourceFile::name));
  }
  program.source += concat("JITOPS_EMULATE(", program.entry, ")\n");
  if (program.tells_parameters) {
    program.source += "JITOPS_EXPORT const unsigned* const jitops_parameters = jitops_Codes::kCounted;\n";
  }
  if (!program.variables.empty()) {
    const auto describe = [](const VariableUse& use) {
      return concat("{(void*)&", use.storage, ", sizeof ", use.storage, ", &", use.pointer, "}");
    };
    program.source += concat("JITOPS_EXPORT const jitops::kernels::emulator::Variable jitops_variables[] = {",
                             join(program.variables, ", ", describe), "};\n");
  }
  return program;
}

// Without the temporary folder, and without the line numbers beside quoted source, which are not the user's.
std::string tidied(std::string log, const std::string& folder) {
  for (size_t at = log.find(folder); at != std::string::npos; at = log.find(folder, at)) log.erase(at, folder.size());
  return join(split(log, "\n"), "\n", [](std::string_view line) {
    const size_t bar = line.find_first_not_of(" 0123456789");
    return bar != std::string_view::npos && line[bar] == '|' ? line.substr(bar + 1) : line;
  });
}

// Adds what zig needs to its command, and returns the variables to run it with.
std::vector<std::string> adapt_to_zig(std::vector<std::string>& command, const std::string& scratch) {
  // Stripped, as the builder's modules are, or zig would build its C++ library a second time.
  command.insert(command.end(), {"-s", "-UNDEBUG"});
  std::vector<std::string> variables{"ZIG_LOCAL_CACHE_DIR=" + scratch + "/zig"};
  if (const std::string cache = zig_cache_folder(); !cache.empty()) {
    variables.push_back("ZIG_GLOBAL_CACHE_DIR=" + cache);
    if (os::list_folder(cache + "/o").empty()) {
      os::print_error("jitops: the compiler is building its C++ library, once (a CPU minute or two)\n");
    }
  }
  return variables;
}

std::string compile(const Program& program) {
  const os::TemporaryFolder folder;
  const auto write = [&](std::string_view name, std::string_view text) {
    std::string path = concat(folder.path(), "/", name);
    os::make_folders(os::parent_folder(path));
    os::append_to_file(path, text);
    return path;
  };
  for (const SourceFile& header : program.includable_files()) write(header.name, header.text);
  const std::string library = folder.path() + "/kernel.so";
  const std::string messages = folder.path() + "/messages.txt";

  std::vector<std::string> command = host_compiler();
  command.insert(command.end(), program.options.begin(), program.options.end());
  command.insert(command.end(), {"-I", folder.path(), "-ffile-prefix-map=" + folder.path() + "/="});
  for (const std::string& headers : nvidia_include_folders(program, std::nullopt)) {
    command.insert(command.end(), {"-idirafter", headers});
  }
  const auto variables = is_zig(command) ? adapt_to_zig(command, folder.path()) : std::vector<std::string>();
  const auto run = [&](std::initializer_list<std::string> rest) {
    std::vector<std::string> whole = command;
    whole.insert(whole.end(), rest);
    return os::run_program(whole, messages, variables);
  };
  const std::string source = write("entry.cpp", program.source);
  const std::string object = folder.path() + "/kernel.o";
  // In one step, the compiler would link ThreadSanitizer's library.
  const bool succeeded =
      std::ranges::count(command, kWatchOption) == 0
          ? run({source, "-o", library})
          : run({"-c", source, "-o", object}) && run({"-fno-sanitize=thread", object, "-o", library});
  const std::optional<std::string> image = os::read_file(library);
  if (!succeeded || !image) {
    fail(ErrorKind::compile, command[0], " could not compile ", program.name, " for the emulator:\n",
         program.in_users_terms(tidied(os::read_file(messages).value_or(""), folder.path() + "/")));
  }
  return *image;
}

// Hosts that share a folder may differ in more than their processor, so an entry that does not load is a miss.
std::optional<os::Library> load_cached(const CacheEntry& wanted) {
  for (const FoundEntry& found : find_entries(wanted.identity)) {
    if (found.entry.file_name() != wanted.file_name()) continue;
    try {
      const os::Library library = os::Library::from_memory(found.entry.image);
      note_use(found);
      return library;
    } catch (const Error& error) {
      log("ignoring ", found.path, ", which does not load: ", error.what());
    }
  }
  return std::nullopt;
}

os::Library load_compiled(const Program& program, const std::string& image) {
  try {
    return os::Library::from_memory(image);
  } catch (const Error& error) {
    fail(ErrorKind::unavailable, "what ", host_compiler().front(), " made of ", program.name, " does not load (",
         error.what(), "); a function may be undefined, or CXX may name a compiler for another machine");
  }
}

os::Library find_or_compile(const Variant& variant, const Program& program) {
  CacheEntry entry{.identity = program.identity(),
                   .kernel = program.name,
                   .target = std::string(kTarget),
                   .compiler = std::string(kHostProcessor)};
  if (const std::optional<os::Library> library = load_cached(entry)) return *library;
  if (!settings().compile) {
    fail(ErrorKind::unavailable, "the emulator must compile ", program.name, ", but JITOPS_COMPILE is 0");
  }
  const Stopwatch stopwatch;
  try {
    entry.image = compile(program);
  } catch (const std::system_error& error) {
    fail(ErrorKind::unavailable,
         "the emulator needs a C++20 compiler and a temporary folder to run this kernel on the CPU (", error.what(),
         "); run `pip install 'jitops[compiler]'`, install g++, or name a compiler in CXX");
  }
  log("compiled: ", program.name, " for the emulator in ", stopwatch.milliseconds(), " ms");
  const os::Library library = load_compiled(program, entry.image);
  // A kernel that is not stored is checked again, so the warning comes in every run.
  if (variant.kernel->author() == nullptr || compiles_for_gpus(variant)) store_entry_or_warn(entry);
  return library;
}

void share_variables(const Program& program, const os::Library& library) {
  if (program.variables.empty()) return;
  const auto* own = static_cast<const kernels::emulator::Variable*>(library.symbol("jitops_variables"));
  for (const VariableUse& use : program.variables) {
    const Memory home = use.variable->settle(kEmulatorPlace, {own->storage, own->bytes});
    std::memcpy(own++->pointer, static_cast<const void*>(&home.address), sizeof home.address);
  }
}

}  // namespace

void watch_accesses() { watches_accesses = true; }

LoadedKernel& EmulatorBackend::load(const Variant& variant) {
  LoadedKernel& row = variant.kernel->row(variant.constants, kEmulatorPlace);
  load_once(row, [&] {
    Program program = emulator_program(variant);
    const os::Library library = find_or_compile(variant, program);
    share_variables(program, library);
    if (program.tells_parameters) {
      const auto* counted = *static_cast<const uint32_t* const*>(library.symbol("jitops_parameters"));
      row.parameters.assign(counted + 1, counted + 1 + counted[0]);
    }
    return new EmulatedKernel(std::move(program), library);
  });
  return row;
}

void EmulatorBackend::launch_with(const Variant& variant, const Grid& grid, const void* const* arguments) {
  if (grid.is_empty()) return;
  if (grid.shared_bytes > kernels::emulator::kSharedBytes) {
    fail(ErrorKind::value, "the kernel asks for ", grid.shared_bytes, " bytes of shared memory, and the emulator has ",
         kernels::emulator::kSharedBytes);
  }
  run_grid(*static_cast<EmulatedKernel*>(load(variant).entry.load()), grid, arguments);
}

}  // namespace jitops::cpu
