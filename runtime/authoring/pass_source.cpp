#include "authoring/pass_source.hpp"

namespace jitops::authoring {
namespace {

using frontend::SourceText;
using frontend::Tokens;

// The body is the tree's first file, and the last to be preprocessed.
frontend::DeviceSource read_source(const SourceText& body, std::span<const SourceText> helpers,
                                   const PassSource* forward) {
  frontend::SourceTree tree({.is_lenient = true});
  std::vector<uint32_t> top_files{tree.add(body)};
  for (const SourceText& helper : helpers) top_files.insert(top_files.end() - 1, tree.add(helper));
  return {frontend::DeviceSource::Kind::op, std::move(tree), std::move(top_files),
          forward != nullptr ? &forward->device : nullptr};
}

}  // namespace

PassSource::PassSource(const SourceText& text, std::span<const SourceText> helpers, const PassSource* forward)
    : device(read_source(text, helpers, forward)), names(device.reached_names()) {
  std::vector<bool> is_noted(device.tree().files().size());
  note_body(0, is_noted);
  for (const frontend::LexedFile& file : device.tree().files()) {
    file.for_each_directive("define", [&](Tokens words) {
      has_macros_ = true;
      frontend::collect_names(words.subspan(1), in_macros_);
    });
  }
}

// What the body includes is part of it.
void PassSource::note_body(uint32_t file, std::vector<bool>& is_noted) {
  is_noted[file] = true;
  const Tokens tokens = device.tree().files()[file].tokens;
  for (size_t at = 0; at < tokens.size(); ++at) {
    if (tokens[at].opens_directive()) {
      at += directive_at(tokens, at).size();
    } else if (!is_qualified(tokens, at)) {
      in_body_.insert(tokens[at].text);
    }
  }
  for (const auto& [include, included] : device.tree().includes()) {
    if (include.first == file && included && !is_noted[*included]) note_body(*included, is_noted);
  }
}

}  // namespace jitops::authoring
