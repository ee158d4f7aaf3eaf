// Preloaded, this replaces the results of every built-in operator on the CPU with those of serve.cpp, which the shell
// command in REMOTE_RUNTIME starts. So the operators' own tests judge a runtime that was built for another processor.
//
// The local runtime goes first, to check the arguments and to allocate the outputs.
#include <dlfcn.h>
#include <spawn.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <map>
#include <mutex>

#include "api/private.h"
#include "wire.hpp"

namespace {

struct Server {
  pid_t client = 0;
  std::FILE* from = nullptr;
  std::FILE* to = nullptr;
};

// It ends when this process does, and closes its end.
Server start_server() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) throw std::runtime_error("no socket");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  const std::array<const char*, 4> words{"sh", "-c", "unset LD_PRELOAD; eval exec \"$REMOTE_RUNTIME\"", nullptr};
  const int error = posix_spawnp(nullptr, words[0], &actions, nullptr, const_cast<char**>(words.data()), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (error != 0) throw std::runtime_error("cannot start sh");
  return {getpid(), fdopen(ends[0], "r"), fdopen(ends[0], "w")};
}

// Empty for a user's operator.
std::string builtin_name(const jitops_op* op) {
  const char* signature = "";
  jitops_signature(op, &signature);
  const std::string name(signature, std::strcspn(signature, "("));
  const jitops_op* found = nullptr;
  return jitops_find(name.c_str(), &found) == JITOPS_OK && found == op ? name : "";
}

bool is_on_gpu(const jitops_value& value) {
  if (value.kind == JITOPS_VALUE_LIST) return std::any_of(value.as.items, value.as.items + value.count, is_on_gpu);
  return value.kind == JITOPS_VALUE_TENSOR && value.as.tensor->device.type != JITOPS_CPU;
}

void copy_elements(const jitops_tensor& from, const char* source, const jitops_tensor& to, char* target, int axis) {
  const int64_t bytes = remote::item_bytes(from);
  if (axis == from.ndim) {
    std::memcpy(target, source, bytes);
    return;
  }
  for (int64_t at = 0; at < from.shape[axis]; ++at) {
    copy_elements(from, source + (at * from.strides[axis] * bytes), to, target + (at * to.strides[axis] * bytes),
                  axis + 1);
  }
}

void overwrite(const jitops_tensor& local, const jitops_tensor& result) {
  if (!std::ranges::equal(std::span(local.shape, local.ndim), std::span(result.shape, result.ndim))) {
    throw std::runtime_error("an output has another shape there");
  }
  const remote::Tensor target(local);
  if (target.bytes().empty()) return;
  copy_elements(result, static_cast<const char*>(result.data), target.view, static_cast<char*>(target.view.data), 0);
}

// Lends what the caller lent, and notes the outputs that the caller allocates.
struct Watcher {
  [[nodiscard]] jitops_host host() {
    jitops_host own{.size = sizeof own, .context = this, .threads = callers.threads, .flags = callers.flags};
    own.allocate_output = [](void* context, size_t index, const jitops_tensor* wanted) {
      auto& self = *static_cast<Watcher*>(context);
      jitops_tensor& output = self.allocated.try_emplace(index, *wanted).first->second.view;
      return output.data = self.callers.allocate_output(self.callers.context, index, wanted);
    };
    own.shrink_output = [](void* context, size_t index, int64_t rows) {
      auto& self = *static_cast<Watcher*>(context);
      self.allocated.at(index).view.shape[0] = rows;
      self.callers.shrink_output(self.callers.context, index, rows);
    };
    return own;
  }

  const jitops_host& callers;
  std::map<size_t, remote::Tensor> allocated;
};

void call_remotely(const std::string& name, std::span<const jitops_value> values, jitops_tensor* const* own_outputs,
                   const Watcher& watcher) {
  static std::mutex mutex;
  static Server server;
  const std::scoped_lock lock(mutex);
  if (server.client != getpid()) server = start_server();
  remote::Exchange exchange(server.from, server.to);
  exchange.put_text(name);
  exchange.put(watcher.callers.threads);
  exchange.put(watcher.callers.flags);
  exchange.put_values(values);
  exchange.send();
  if (const std::string error = exchange.take_text(); !error.empty()) throw std::runtime_error(error);
  const auto count = exchange.take<size_t>();
  for (size_t index = 0; index < count; ++index) {
    const auto allocated = watcher.allocated.find(index);
    overwrite(allocated != watcher.allocated.end() ? allocated->second.view : *own_outputs[index],
              exchange.take_tensor());
  }
}

}  // namespace

jitops_status jitops_call(const jitops_op* op, const jitops_value* values, size_t value_count,
                          jitops_tensor* const* outputs, const jitops_host* host) {
  static auto* const call_locally = reinterpret_cast<decltype(&jitops_call)>(dlsym(RTLD_NEXT, "jitops_call"));
  const std::string name = builtin_name(op);
  if (name.empty() || host == nullptr || host->allocate_output == nullptr || (host->flags & JITOPS_EMULATE) != 0 ||
      std::any_of(values, values + value_count, is_on_gpu)) {
    return call_locally(op, values, value_count, outputs, host);
  }
  Watcher watcher{*host};
  const jitops_host watched = watcher.host();
  if (const jitops_status status = call_locally(op, values, value_count, outputs, &watched)) return status;
  try {
    call_remotely(name, {values, value_count}, outputs, watcher);
  } catch (const std::exception& error) {
    // A status could pass for the error that a test expects.
    std::fprintf(stderr, "the remote runtime failed in %s: %s\n", name.c_str(), error.what());
    std::abort();
  }
  return JITOPS_OK;
}
