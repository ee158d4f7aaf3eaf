#include "core/os/process.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wordexp.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <system_error>
#include <thread>

namespace jitops::os {

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string user_cache_folder() {
  // The XDG specification says to ignore a relative path.
  if (std::string folder = environment("XDG_CACHE_HOME"); folder.starts_with('/')) return folder;
  if (const std::string home = environment("HOME"); home.starts_with('/')) return home + "/.cache";
  return {};
}

void print_error(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

int processor_count() {
  cpu_set_t allowed;
  if (::sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

void call_in_forked_children(void (*handler)()) { ::pthread_atfork(nullptr, nullptr, handler); }

void run_with_large_stack(const std::function<void()>& work) {
  constexpr size_t kStackBytes = size_t{64} << 20;
  struct Job {
    const std::function<void()>* work;
    std::exception_ptr error;
  } job{&work, nullptr};
  const auto run = [](void* pointer) -> void* {
    Job& running = *static_cast<Job*>(pointer);
    try {
      (*running.work)();
    } catch (...) {
      running.error = std::current_exception();
    }
    return nullptr;
  };

  pthread_attr_t attributes;
  ::pthread_attr_init(&attributes);
  ::pthread_attr_setstacksize(&attributes, kStackBytes);
  pthread_t thread{};
  const int error = ::pthread_create(&thread, &attributes, run, &job);
  ::pthread_attr_destroy(&attributes);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot start a thread");
  ::pthread_join(thread, nullptr);
  if (job.error) std::rethrow_exception(job.error);
}

std::optional<std::vector<std::string>> shell_words(const std::string& line) {
  wordexp_t found{};
  if (::wordexp(line.c_str(), &found, WRDE_NOCMD) != 0) return std::nullopt;
  std::vector<std::string> words(found.we_wordv, found.we_wordv + found.we_wordc);
  ::wordfree(&found);
  return words;
}

bool run_program(const std::vector<std::string>& command, const std::string& output_path,
                 const std::vector<std::string>& variables) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  std::vector<char*> settings;
  settings.reserve(variables.size());
  for (const std::string& variable : variables) settings.push_back(const_cast<char*>(variable.c_str()));
  for (char* const* inherited = environ; inherited != nullptr && *inherited != nullptr; ++inherited) {
    const std::string_view text = *inherited;
    const auto replaces = [&](const std::string& each) { return each.starts_with(text.substr(0, text.find('=') + 1)); };
    if (std::ranges::none_of(variables, replaces)) settings.push_back(*inherited);
  }
  settings.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output_path.c_str(), O_WRONLY | O_CREAT, 0600);
  ::posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  // Old glibc would otherwise fork, and our own fork handler would wait for this very call.
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_USEVFORK);
  pid_t child = 0;
  const int error = ::posix_spawnp(&child, words[0], &actions, &attributes, words.data(), settings.data());
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), command[0]);

  int status = 0;
  while (::waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return WIFEXITED(status) && WEXITSTATUS(status) == 0;
}

}  // namespace jitops::os
