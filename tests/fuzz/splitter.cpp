// Fuzzes what parts host code from device code: the outline, the host's half, and each kernel's program.
#include "extension/host_source.hpp"
#include "frontend/device_source.hpp"
#include "surroundings.hpp"

namespace {

using namespace jitops;
using namespace jitops::frontend;
using Kind = DeviceSource::Kind;

void write_host_half() {
  extension::BuildSource source(fuzz::kMainFile, {fuzz::kIncludeFolder}, "", fuzz::kFolder);
  extension::host_source(source, "");
}

void write_programs(Kind kind) {
  SourceTree tree({.folders = {fuzz::kIncludeFolder}});
  std::vector<uint32_t> top_files{tree.add(SourceText::read(fuzz::kMainFile))};
  if (kind == Kind::op) top_files.push_back(tree.add(SourceText::read(fuzz::kLastFile)));
  const DeviceSource source(kind, std::move(tree), std::move(top_files));

  // With one fixed root, a few bytes can reach a declaration that is no kernel.
  const std::string roots = concat("a ", join(source.kernel_names(), " "));
  for (const Machine machine : {Machine{90}, Machine::emulator()}) {
    fuzz::unless_refused([&] { std::ignore = source.program(roots, machine, "authoring/parameters.cuh"); });
  }
}

}  // namespace

// The size chooses the kind of source, so that any source file is a seed as it stands.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {  // NOLINT(readability-identifier-naming)
  fuzz::set_files({data, size});
  const Kind kind = size % 3 == 0 ? Kind::extension : size % 3 == 1 ? Kind::loaded : Kind::op;
  if (kind == Kind::extension) fuzz::unless_refused(write_host_half);
  fuzz::unless_refused([&] { write_programs(kind); });
  return 0;
}
