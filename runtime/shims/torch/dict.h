// c10::Dict. Like Python's, it keeps its keys in the order of their insertion, and copies share their entries.
#pragma once

#include "shims/torch/values.h"

// NOLINTBEGIN(*-identifier-naming, *-use-nodiscard): the names are torch's
namespace c10 {

template <class Key, class Mapped>
class Dict {
 public:
  class Entry {
   public:
    Entry(Key key, Mapped value) : key_(std::move(key)), value_(std::move(value)) {}
    const Key& key() const { return key_; }
    const Mapped& value() const { return value_; }
    void setValue(Mapped value) const { value_ = std::move(value); }

   private:
    Key key_;
    mutable Mapped value_;
  };

  using key_type = Key;
  using mapped_type = Mapped;
  using size_type = size_t;
  using iterator = typename std::list<Entry>::iterator;

  size_t size() const { return shared_->entries.size(); }
  bool empty() const { return size() == 0; }
  iterator begin() const { return shared_->entries.begin(); }
  iterator end() const { return shared_->entries.end(); }

  iterator find(const Key& key) const {
    const auto found = shared_->places.find(key);
    return found == shared_->places.end() ? end() : found->second;
  }
  bool contains(const Key& key) const { return find(key) != end(); }
  Mapped at(const Key& key) const {
    if (const iterator found = find(key); found != end()) return found->value();
    throw std::out_of_range("Argument passed to at() was not in the map.");
  }

  std::pair<iterator, bool> insert(const Key& key, Mapped value) const {
    if (const iterator found = find(key); found != end()) return {found, false};
    return {shared_->places[key] = shared_->entries.emplace(end(), key, std::move(value)), true};
  }
  std::pair<iterator, bool> insert_or_assign(const Key& key, const Mapped& value) const {
    const std::pair<iterator, bool> result = insert(key, value);
    result.first->setValue(value);
    return result;
  }

  void erase(iterator place) const {
    shared_->places.erase(place->key());
    shared_->entries.erase(place);
  }
  size_t erase(const Key& key) const {
    if (!contains(key)) return 0;
    erase(find(key));
    return 1;
  }
  void clear() const { *shared_ = {}; }
  void reserve(size_t count) const { shared_->places.reserve(count); }

  Dict copy() const {
    Dict other;
    for (const Entry& entry : *this) other.insert(entry.key(), entry.value());
    return other;
  }

 private:
  struct Shared {
    std::list<Entry> entries;
    std::unordered_map<Key, iterator> places;
  };

  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
};

}  // namespace c10
// NOLINTEND(*-identifier-naming, *-use-nodiscard)

template <class Key, class Mapped>
struct jitops::ext::Convert<c10::Dict<Key, Mapped>> : ConvertMap<c10::Dict<Key, Mapped>> {
  static c10::Dict<Key, Mapped> from(const Value& value) {
    c10::Dict<Key, Mapped> dict;
    for (int64_t index = 0; index < value.count; index += 2) {
      dict.insert(Convert<Key>::from(value.as.items[index]), Convert<Mapped>::from(value.as.items[index + 1]));
    }
    return dict;
  }
  static Value to(const c10::Dict<Key, Mapped>& dict, Items& items) {
    Value* const first = items.make(2 * dict.size());
    Value* next = first;
    for (const auto& entry : dict) {
      *next++ = to_value(entry.key(), items);
      *next++ = to_value(entry.value(), items);
    }
    return pointer_value(JITOPS_EXT_DICT, first, 2 * dict.size());
  }
};
