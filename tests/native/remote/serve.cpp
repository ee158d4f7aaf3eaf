// Makes the calls that arrive on standard input through the C API, and writes their outputs to standard output.
// It adds the operator's name to the file that is its argument, a line for each call that succeeds.
#include <fstream>
#include <map>

#include "wire.hpp"

namespace {

using Outputs = std::map<size_t, remote::Tensor>;

jitops_host host_for(Outputs& outputs) {
  jitops_host host{.size = sizeof host, .context = &outputs};
  host.allocate_output = [](void* context, size_t index, const jitops_tensor* wanted) {
    remote::Tensor& output = static_cast<Outputs*>(context)->try_emplace(index, *wanted).first->second;
    output.allocate();
    return output.view.data;
  };
  host.shrink_output = [](void* context, size_t index, int64_t rows) {
    static_cast<Outputs*>(context)->at(index).view.shape[0] = rows;
  };
  return host;
}

void serve_one(std::ofstream& log) {
  remote::Exchange exchange(stdin, stdout);
  Outputs outputs;
  jitops_host host = host_for(outputs);
  const std::string name = exchange.take_text();
  host.threads = exchange.take<int32_t>();
  host.flags = exchange.take<uint32_t>();
  const std::span<const jitops_value> values = exchange.take_values();

  const jitops_op* op = nullptr;
  const bool succeeded = jitops_find(name.c_str(), &op) == JITOPS_OK &&
                         jitops_call(op, values.data(), values.size(), nullptr, &host) == JITOPS_OK;
  exchange.put_text(succeeded ? "" : jitops_last_error());
  if (succeeded) {
    log << name << '\n' << std::flush;
    exchange.put(outputs.size());
    for (const auto& [index, output] : outputs) exchange.put_tensor(output.view);
  }
  exchange.send();
}

}  // namespace

int main(int count, char** arguments) try {
  if (count != 2) throw std::runtime_error("usage: serve LOG");
  std::ofstream log(arguments[1], std::ios::app);
  while (std::ungetc(std::getc(stdin), stdin) != EOF) serve_one(log);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "serve: %s\n", error.what());
  return 1;
}
