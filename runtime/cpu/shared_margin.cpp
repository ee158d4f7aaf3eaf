#include "cpu/shared_margin.hpp"

#include <algorithm>
#include <cstring>

#include "core/error.hpp"
#include "emulator/interface.cuh"

namespace jitops::cpu {
namespace {

const char* pattern() {
  static const auto& words = *new std::vector<uint16_t>(kernels::emulator::kSharedBytes / 2, 0xfff5);
  return reinterpret_cast<const char*>(words.data());
}

}  // namespace

void mark_margin(std::span<char> dynamic_shared, int64_t bytes) {
  if (dynamic_shared.empty()) return;
  std::memset(dynamic_shared.data(), 0, bytes);
  std::memcpy(dynamic_shared.data() + bytes, pattern() + bytes, dynamic_shared.size() - bytes);
}

void check_margin(std::span<const char> dynamic_shared, int64_t bytes) {
  if (dynamic_shared.empty()) return;
  const std::span<const char> margin = dynamic_shared.subspan(bytes);
  if (std::memcmp(margin.data(), pattern() + bytes, margin.size()) == 0) return;
  const auto changed = std::mismatch(margin.begin(), margin.end(), pattern() + bytes).first;
  fail(ErrorKind::device, "the kernel wrote past the end of dynamic shared memory, at byte ",
       bytes + (changed - margin.begin()), "; the launch asked for ", bytes, " bytes");
}

}  // namespace jitops::cpu
