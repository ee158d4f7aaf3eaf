// This process, its environment and its children.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace jitops::os {

// Empty if the variable is not set.
std::string environment(const char* name);

// Where this user's programs keep caches; empty if there is no such place.
std::string user_cache_folder();

void print_error(std::string_view text);

// The processors that this process may use.
int processor_count();

void call_in_forked_children(void (*handler)());

// Runs `work` on a thread with a stack that suits a compiler, whatever the caller's is, and rethrows.
void run_with_large_stack(const std::function<void()>& work);

// The words of a command line, as a shell would find them. Empty if it is malformed, or would run another command.
std::optional<std::vector<std::string>> shell_words(const std::string& line);

// Runs a program from PATH, with no shell, writing its output to a file. Returns whether it succeeded;
// throws std::system_error if it could not start. `variables`, each NAME=VALUE, are added to its environment.
bool run_program(const std::vector<std::string>& command, const std::string& output_path,
                 const std::vector<std::string>& variables = {});

}  // namespace jitops::os
