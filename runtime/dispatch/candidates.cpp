#include "dispatch/candidates.hpp"

#include <mutex>
#include <set>
#include <utility>

#include "core/log.hpp"

namespace jitops {
namespace {

struct Notes {
  std::mutex guard;
  std::string preferred;
  std::map<std::string_view, NotedChoice> latest;
  std::set<std::string> logged;
};

std::atomic<bool> is_watched = false;

Notes& the_notes() {
  static Notes& notes = *new Notes;
  return notes;
}

auto with_notes(const auto& use) {
  const os::Uninterrupted uninterrupted;
  const std::scoped_lock lock(the_notes().guard);
  return use(the_notes());
}

}  // namespace

std::map<std::string_view, NotedChoice> watch_choices(std::optional<std::string> preferred) {
  return with_notes([&](Notes& notes) {
    is_watched = preferred.has_value();
    notes.preferred = std::move(preferred).value_or("");
    return std::exchange(notes.latest, {});
  });
}

bool choices_are_watched() { return settings().log || is_watched; }

bool is_preferred(std::string_view topic, std::string_view name) {
  return with_notes([&](const Notes& notes) { return notes.preferred == concat(topic, ": ", name); });
}

void note_choice(std::string_view topic, NotedChoice choice) {
  const std::string line = concat(topic, ": chose ", choice.chosen, " among ", join(choice.serving, ", "));
  with_notes([&](Notes& notes) {
    if (notes.logged.insert(line).second) log(line);
    if (is_watched) notes.latest[topic] = std::move(choice);
  });
}

}  // namespace jitops
