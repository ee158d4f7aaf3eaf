#include "jit/host_compiler.hpp"

#include "core/error.hpp"
#include "core/os/process.hpp"

namespace jitops {

std::vector<std::string> host_compiler() {
  const std::string chosen = os::environment("CXX");
  std::optional<std::vector<std::string>> words = os::shell_words(chosen);
  if (!words) fail(ErrorKind::value, "CXX must be a command and its options, with matching quotes; got ", chosen);
  if (words->empty()) words->emplace_back("c++");
  return *words;
}

}  // namespace jitops
