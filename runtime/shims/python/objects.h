// pybind11's objects. The table takes the GIL itself, so any thread may use these.
#pragma once

#include "shims/core/call.h"

extern "C" {
void* jitops_leave_python() __asm__("PyEval_SaveThread");
void jitops_return_to_python(void* thread) __asm__("PyEval_RestoreThread");
}

// NOLINTBEGIN(*-identifier-naming): the names are pybind11's
namespace pybind11 {

using ssize_t = std::ptrdiff_t;
using std::size_t;
using error_already_set = c10::Error;
using cast_error = c10::Error;
using value_error = c10::ValueError;
using type_error = c10::TypeError;
using index_error = c10::IndexError;

struct key_error : c10::Error {
  using Error::Error;
  [[nodiscard]] const char* python_type() const override { return "KeyError"; }
};

class gil_scoped_acquire {
 public:
  gil_scoped_acquire() : state_(jitops_lock_python()) {}
  ~gil_scoped_acquire() { jitops_unlock_python(state_); }
  gil_scoped_acquire(const gil_scoped_acquire&) = delete;
  gil_scoped_acquire& operator=(const gil_scoped_acquire&) = delete;

 private:
  int state_;
};

// Unlike pybind11's, it may be made where the GIL has been released already.
class gil_scoped_release {
 public:
  gil_scoped_release() = default;
  ~gil_scoped_release();
  gil_scoped_release(const gil_scoped_release&) = delete;
  gil_scoped_release& operator=(const gil_scoped_release&) = delete;

 private:
  gil_scoped_acquire held_;
  void* thread_ = jitops_leave_python();
};

class accessor;
struct arg_v;

class object {
 public:
  object() = default;
  explicit object(jitops::ext::Object held) : held_(std::move(held)) {}

  template <class T>
  static object from(const T& value) {
    jitops::ext::Items items;
    return object(jitops::ext::Convert<jitops::ext::Object>::from(jitops::ext::to_value(value, items)));
  }

  template <class T>
  [[nodiscard]] T cast() const {
    jitops::ext::Received<T> received;
    jitops::ext::check(jitops::ext::table().from_object(from(held_).held_.get(),
                                                        jitops::ext::Convert<T>::type().c_str(),
                                                        jitops::ext::Received<T>::receive, &received));
    return received.take();
  }

  template <class... Arguments>
  object operator()(const Arguments&... arguments) const {
    Call call;
    (call.add(arguments), ...);
    return call.apply(*this);
  }

  accessor attr(const char* name) const;
  template <class Key>
  accessor operator[](const Key& key) const;
  template <class Key>
  [[nodiscard]] bool contains(const Key& key) const;

  [[nodiscard]] bool is(const object& other) const { return held_.get() == other.held_.get(); }
  [[nodiscard]] bool is_none() const;
  explicit operator bool() const { return held_.get() != nullptr; }
  [[nodiscard]] const jitops::ext::Object& held() const { return held_; }

 private:
  class Call {
   public:
    Call();
    ~Call();
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;

    template <class T>
    void add(const T& value) {
      if constexpr (std::is_same_v<T, arg_v>) {
        add(value.name, value.value);
      } else {
        add(nullptr, from(value));
      }
    }

    [[nodiscard]] object apply(const object& function) const;

   private:
    void add(const char* name, const object& value);

    std::vector<jitops::ext::Object> placed_;
    std::map<std::string, jitops::ext::Object> named_;
  };

  jitops::ext::Object held_;
};

using handle = object;
using function = object;

object getattr(const object& owner, const char* name);

namespace detail {
object import(const char* name);
object builtin(const char* name);
}  // namespace detail

}  // namespace pybind11

template <class T>
struct jitops::ext::Convert<T, std::enable_if_t<std::is_base_of_v<pybind11::object, T>>> {
  static std::string type() { return Convert<Object>::type(); }
  static T from(const Value& value) { return T(pybind11::object(Convert<Object>::from(value))); }
  static Value to(const T& given, Items& items) { return to_value(given.held(), items); }
};

namespace pybind11 {

// An attribute or an item. It is read only when it is used, since it may be about to be assigned.
class accessor {
 public:
  accessor(object owner, object key, bool is_item)
      : owner_(std::move(owner)), key_(std::move(key)), is_item_(is_item) {}
  accessor(const accessor&) = default;
  ~accessor() = default;

  // NOLINTBEGIN(*-unconventional-assign-operator)
  template <class T>
  void operator=(const T& value) const {
    is_item_ ? getattr(owner_, "__setitem__")(key_, value) : detail::builtin("setattr")(owner_, key_, value);
  }
  void operator=(const accessor& other) const;
  // NOLINTEND(*-unconventional-assign-operator)

  [[nodiscard]] object get() const;
  operator object() const { return get(); }

  template <class T>
  [[nodiscard]] T cast() const {
    return get().cast<T>();
  }
  template <class... Arguments>
  object operator()(const Arguments&... arguments) const {
    return get()(arguments...);
  }
  template <class Key>
  accessor operator[](const Key& key) const {
    return get()[key];
  }
  accessor attr(const char* name) const { return get().attr(name); }
  [[nodiscard]] bool is_none() const { return get().is_none(); }

 private:
  friend struct jitops::ext::Convert<accessor>;

  object owner_, key_;
  bool is_item_;
  mutable object value_;  // for a Value to borrow
};

template <class Key>
accessor object::operator[](const Key& key) const {
  return {*this, from(key), true};
}

template <class Key>
bool object::contains(const Key& key) const {
  return getattr(*this, "__contains__")(key).template cast<bool>();
}

template <class T>
T cast(const object& value) {
  return value.cast<T>();
}

template <int&... kNone, class T>
object cast(const T& value) {
  return object::from(value);
}

}  // namespace pybind11
// NOLINTEND(*-identifier-naming)

template <>
struct jitops::ext::Convert<pybind11::accessor> {
  static Value to(const pybind11::accessor& given, Items& items) { return to_value(given.value_ = given.get(), items); }
};
