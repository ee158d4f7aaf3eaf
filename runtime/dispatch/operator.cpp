#include "dispatch/operator.hpp"

namespace jitops {

std::array<Tensor, kMaxOutputs> Operator::describe_outputs(const Arguments& arguments) const {
  if (check != nullptr) check(arguments);
  const bool channels_last = arguments.takes("channels_last") && arguments.flag("channels_last");
  std::array<Tensor, kMaxOutputs> outputs;
  for (size_t index = 0; index < arguments.output_count(); ++index) {
    outputs[index] = arguments.describe_output(index);
    const bool is_chosen = channels_last && outputs[index].rank == 4 && (index == 0 || signature.outputs[0].is_list);
    outputs[index].lay_out(is_chosen ? Layout::channels_last : Layout::contiguous);
  }
  return outputs;
}

void Operator::execute(const Arguments& arguments, std::array<Tensor, kMaxOutputs>& outputs, Backend& backend,
                       Host& host, Options options) const {
  const size_t count = arguments.output_count();
  for (size_t index = 0; index < count; ++index) host.provide_output(index, outputs[index]);
  run({arguments, {outputs.data(), count}, backend, host, options});
}

}  // namespace jitops
