#include "core/os/call_stack.hpp"

#include <dlfcn.h>
#include <unwind.h>

#include <span>
#include <system_error>

#include "core/log.hpp"
#include "core/os/files.hpp"
#include "core/os/process.hpp"

namespace jitops::os {

void CallStack::capture() {
  code = {};
  std::span<uintptr_t> room = code;
  const auto note_frame = [](_Unwind_Context* frame, void* untyped) {
    auto& rest = *static_cast<std::span<uintptr_t>*>(untyped);
    int is_exact = 0;  // otherwise it is where a call returns to, which may be on the next line
    const uintptr_t address = _Unwind_GetIPInfo(frame, &is_exact);
    rest[0] = is_exact != 0 ? address : address - 1;
    rest = rest.subspan(1);
    return rest.empty() ? _URC_END_OF_STACK : _URC_NO_REASON;
  };
  _Unwind_Backtrace(note_frame, &room);
}

std::vector<std::string> source_lines(const Library& library, const CallStack& stack) {
  const std::string path = library.path();
  std::vector<std::string> offsets;
  for (const uintptr_t address : stack.code) {
    Dl_info home{};
    // NOLINTNEXTLINE(*-no-int-to-ptr)
    if (::dladdr(reinterpret_cast<void*>(address), &home) == 0 || home.dli_fname != path) continue;
    offsets.push_back(address_text(address - reinterpret_cast<uintptr_t>(home.dli_fbase)));
  }
  if (offsets.empty()) return {};
  std::vector<std::string> lines;
  try {
    // A copy, since the library's path may be good only in this process.
    const TemporaryFolder folder;
    const std::string copy = folder.path() + "/library.so";
    const std::string output = folder.path() + "/lines.txt";
    append_to_file(copy, read_file(path).value_or(""));
    std::vector<std::string> command{"addr2line", "--inlines", "-e", copy};
    command.insert(command.end(), offsets.begin(), offsets.end());
    const std::string text = run_program(command, output) ? read_file(output).value_or("") : "";
    for (const std::string_view line : split(text, "\n")) {
      if (!line.ends_with(":?") && !line.ends_with(":0")) lines.emplace_back(line.substr(0, line.find(" (discr")));
    }
  } catch (const std::system_error& error) {
    log("cannot find lines of source: ", error.what());
  }
  return lines;
}

std::string address_text(uintptr_t address) {
  std::array<char, 2 * sizeof address> digits{};
  return "0x" + std::string(digits.data(), std::to_chars(digits.begin(), digits.end(), address, 16).ptr);
}

}  // namespace jitops::os
