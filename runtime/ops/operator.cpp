#include "ops/operator.hpp"

namespace jitops {

std::array<Tensor, kMaxOutputs> Operator::describe_outputs(const Arguments& arguments) const {
  if (check != nullptr) check(arguments);
  const bool channels_last = signature.find_input("channels_last") && arguments.flag("channels_last");
  std::array<Tensor, kMaxOutputs> outputs;
  for (size_t index = 0; index < arguments.output_count(); ++index) {
    outputs[index] = arguments.describe_output(index);
    outputs[index].lay_out(channels_last ? Layout::channels_last : Layout::contiguous);
  }
  return outputs;
}

void Operator::execute(const Arguments& arguments, std::array<Tensor, kMaxOutputs>& outputs, Backend& backend,
                       Memory& memory, Options options) const {
  const size_t count = arguments.output_count();
  for (size_t index = 0; index < count; ++index) memory.provide_output(index, outputs[index]);
  run({arguments, {outputs.data(), count}, backend, memory, options});
}

}  // namespace jitops
