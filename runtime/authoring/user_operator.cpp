#include "authoring/user_operator.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include "authoring/initial_value.hpp"
#include "authoring/pass.hpp"
#include "core/error.hpp"
#include "jit/hash.hpp"

namespace jitops::authoring {
namespace {

// Those of C++'s and CUDA's words that someone might take for a name.
bool is_reserved(std::string_view name) {
  static constexpr std::string_view kWords =
      " and asm auto bool break case char class concept const continue default delete do double else enum export extern"
      " false float for friend goto if inline int long namespace new not operator or private public register requires"
      " return short signed sizeof static struct switch template this throw true try typedef union unsigned using"
      " virtual void volatile while xor blockDim blockIdx gridDim threadIdx ";
  return kWords.find(concat(" ", name, " ")) != std::string_view::npos || name.starts_with("jitops");
}

void check_name(std::string_view name) {
  if (is_reserved(name)) fail(ErrorKind::value, "'", name, "' is reserved in a kernel; choose another name");
}

void check_signature(const Signature& signature) {
  for (const auto* list : {&signature.inputs, &signature.outputs}) {
    for (const Parameter& each : *list) {
      check_name(each.name);
      if (each.is_list || each.shrinks || (each.optional && list == &signature.outputs)) {
        fail(ErrorKind::value, each.name, ": lists, <= and optional outputs are only for built-in operators");
      }
    }
  }
  std::ranges::for_each(signature.size_names, check_name);
  std::ranges::for_each(signature.outputs, check_initial_value);
  if (signature.outputs[0].has_ellipsis && signature.find_input("channels_last")) {
    fail(ErrorKind::value, "channels_last needs a first output of four dimensions, and not one with ...");
  }
  if (std::ranges::none_of(signature.inputs, [](const Parameter& each) {
        return each.kind == Parameter::Kind::tensor && !each.optional;
      })) {
    fail(ErrorKind::value, "an operator needs a required tensor input, whose device says where to run");
  }
}

// T[N, C] gives "n, c", and T[..., C] gives "i, c".
std::string default_indices(const Signature& signature) {
  const std::string over = join(signature.outputs[0].sizes, ", ",
                                [](const Size& size) { return size.text == kEllipsis ? "i" : lowercase(size.text); });
  frontend::Names seen;
  for (const std::string_view name : split(over, ", ")) {
    if (!frontend::is_identifier(name) || signature.declares(name) || !seen.insert(name).second) {
      fail(ErrorKind::value, "name the indices of ", signature.outputs[0].name, " in `over`, as in over=\"i, j\"");
    }
  }
  return over;
}

std::vector<NamedSize> parse_indices(Signature& signature, const std::string& text) {
  std::vector<NamedSize> over = parse_extents(signature, text, "list of indices", true);
  const Parameter& output = signature.outputs[0];
  const bool all_bare = std::ranges::all_of(over, [](const NamedSize& index) { return index.size.terms.empty(); });
  for (size_t position = 0; position < over.size(); ++position) {
    check_name(over[position].name);
    if (!over[position].size.terms.empty()) continue;
    if (position >= output.sizes.size() || (all_bare && over.size() != output.sizes.size())) {
      fail(ErrorKind::value, "`over` names ", over.size(), " indices, and ", output.name, " has ", output.sizes.size(),
           " dimensions; give extents, as in \"n: N, i: H // 2\"");
    }
    over[position].size = output.sizes[position];
  }
  return over;
}

// `inherited` supplies whatever a backward pass leaves unsaid.
Threads parse_threads(Signature& signature, const PassDefinition& pass, const Threads* inherited) {
  const bool is_explicit = pass.grid || pass.block || pass.shared_memory;
  if (pass.over && is_explicit) fail(ErrorKind::value, "give either `over`, or a grid and a block");
  if (pass.over) return {.over = parse_indices(signature, *pass.over)};
  if (!is_explicit)
    return inherited != nullptr ? *inherited : Threads{.over = parse_indices(signature, default_indices(signature))};

  Threads threads = inherited != nullptr && inherited->is_explicit() ? *inherited : Threads{};
  if (pass.grid) threads.grid = parse_extents(signature, *pass.grid, "grid", false);
  if (pass.block) threads.block = parse_extents(signature, *pass.block, "block", false);
  if (pass.shared_memory)
    threads.shared_memory = parse_extents(signature, *pass.shared_memory, "shared memory size", false);
  if (threads.grid.empty() || threads.block.empty() || std::max(threads.grid.size(), threads.block.size()) > 3 ||
      threads.shared_memory.size() > 1) {
    fail(ErrorKind::value,
         "a launch needs a grid and a block of one to three sizes each, and at most one shared memory size");
  }
  return threads;
}

bool is_float_tensor(const Parameter& each) {
  return each.kind == Parameter::Kind::tensor && is_float(each.dtype.value_or(Dtype::float32));
}

// A gradient needs a name for each size.
void name_wildcards(Signature& signature, Parameter& input) {
  for (Size& size : input.sizes) {
    if (!size.terms.empty()) continue;
    size.terms = {{Size::Step::name, static_cast<int64_t>(signature.size_names.size())}};
    signature.size_names.push_back(concat("jitops_size", signature.size_names.size()));
  }
}

// As jitops.h describes it. Exported programs hold calls of this, so it must never change.
Signature backward_signature(const Signature& forward, const PassSource& source) {
  Signature backward = forward;
  backward.name += "_backward";
  backward.label += "_backward";
  backward.outputs.clear();
  const auto renamed = [&](Parameter parameter, const std::string& prefix) {
    parameter.name.insert(0, prefix);
    if (forward.declares(parameter.name)) fail(ErrorKind::value, "the backward pass needs the name ", parameter.name);
    return parameter;
  };
  for (Parameter& input : backward.inputs) {
    if (!is_float_tensor(input) || !source.mentions("grad_" + input.name)) continue;
    name_wildcards(backward, input);
    backward.outputs.push_back(renamed(input, "grad_"));
  }
  for (const Parameter& output : forward.outputs) {
    if (is_float_tensor(output)) backward.inputs.push_back(renamed(output, "grad_"));
  }
  if (backward.outputs.empty() || backward.inputs.size() == forward.inputs.size()) {
    fail(ErrorKind::value, "a backward pass reads grad_NAME of a float output, and writes grad_NAME of a float input");
  }
  for (const Parameter& output : forward.outputs) {
    if (source.mentions(output.name)) backward.inputs.push_back(output);
  }
  for (Parameter& gradient : backward.outputs) {
    gradient.optional = true;
    gradient.wanted_by = backward.inputs.size();
    backward.inputs.push_back(renamed({.name = gradient.name, .kind = Parameter::Kind::boolean}, "want_"));
  }
  for (Parameter& input : backward.inputs) input.initial.reset();
  if (backward.inputs.size() > kMaxParameters || backward.outputs.size() > kMaxOutputs ||
      backward.size_names.size() > kMaxSizeNames) {
    fail(ErrorKind::value, "the backward pass may have ", kMaxOutputs, " gradients, and ", kMaxParameters,
         " inputs, outputs and gradients in all");
  }
  return backward;
}

// Exported programs and records hold the name, so it depends on what the user wrote and on nothing of ours.
std::string name_suffix(const Definition& definition, const PassSource& forward, const PassSource* backward) {
  std::string bytes;
  const auto add = [&](std::string_view piece) { bytes += concat(piece.size(), ":", piece); };
  const auto add_pass = [&](const PassDefinition& pass, const PassSource& source) {
    for (const auto* setting : {&pass.over, &pass.grid, &pass.block, &pass.shared_memory}) add(setting->value_or("-"));
    for (const frontend::LexedFile& file : source.device.tree().files()) add(file.source.text);
  };
  add(definition.signature);
  add_pass(definition.forward, forward);
  if (definition.backward && backward != nullptr) add_pass(*definition.backward, *backward);
  return "_" + hash_text(bytes).substr(0, kNameHashDigits);
}

std::string origins_of(const PassSource* source) {
  if (source == nullptr) return {};
  return join(source->device.tree().files(), "", [](const frontend::LexedFile& file) {
    return concat("\n", file.source.shown_as, ":", file.source.first_line);
  });
}

Operator operator_for(Signature signature, Threads threads, std::unique_ptr<const PassSource> source) {
  std::vector<std::string> unread;
  for (const Parameter& input : signature.inputs) {
    if (input.kind == Parameter::Kind::tensor && !source->mentions(input.name)) unread.push_back(input.name);
  }
  const auto pass = std::make_shared<Pass>(std::move(signature), std::move(threads), std::move(source));
  return {.signature = pass->signature(),
          .run = [pass](const Call& call) { pass->run(call); },
          .common_variants = [pass] { return pass->common_variants(); },
          .is_users = true,
          .unread = std::move(unread)};
}

}  // namespace

const UserOperator& define(const Definition& definition) {
  Signature signature = parse_signature(definition.signature);
  check_signature(signature);
  const Threads threads = parse_threads(signature, definition.forward, nullptr);
  auto forward = std::make_unique<const PassSource>(definition.forward.body, definition.helpers);
  Threads backward_threads;
  std::unique_ptr<const PassSource> backward;
  if (definition.backward) {
    backward_threads = parse_threads(signature, *definition.backward, &threads);
    backward = std::make_unique<const PassSource>(definition.backward->body, definition.helpers, forward.get());
  }
  signature.name += name_suffix(definition, *forward, backward.get());

  static std::mutex guard;
  static auto& defined = *new std::map<std::string, UserOperator>;
  const os::Uninterrupted uninterrupted;
  const std::scoped_lock lock(guard);
  const std::string key = signature.name + origins_of(forward.get()) + origins_of(backward.get());
  if (const auto known = defined.find(key); known != defined.end()) return known->second;

  UserOperator made{operator_for(signature, threads, std::move(forward))};
  if (backward) {
    Signature derived = backward_signature(signature, *backward);
    made.backward = operator_for(std::move(derived), backward_threads, std::move(backward));
  }
  const UserOperator& kept = defined.emplace(key, std::move(made)).first->second;
  add_users_operator(kept.forward);
  if (kept.backward) add_users_operator(*kept.backward);
  return kept;
}

}  // namespace jitops::authoring
