// The macros that check, raise and warn, and c10::str, which makes their messages.
#pragma once

#include "shims/torch/utilities.h"

// NOLINTBEGIN(*-std-namespace-modification): torch prints these, and only here can every namespace find them
namespace std {
template <class T, class Allocator, class Traits>
basic_ostream<char, Traits>& operator<<(basic_ostream<char, Traits>& stream, const vector<T, Allocator>& items) {
  for (size_t index = 0; index < items.size(); ++index) stream << (index == 0 ? "" : " ") << items[index];
  return stream;
}
}  // namespace std
// NOLINTEND(*-std-namespace-modification)

namespace jitops::ext {

// One part of a message. A list of these needs a template instance for each type, and not for each sequence of types.
class Piece {
 public:
  Piece(const char* text) : item_(text), print_(print_text) {}
  template <class T>
  Piece(const T& item) : item_(&item), print_(print_item<T>) {}

  void print(std::ostream& stream) const { print_(stream, const_cast<const void*>(item_)); }

 private:
  static void print_text(std::ostream& stream, const void* text) { stream << static_cast<const char*>(text); }
  template <class T>
  static void print_item(std::ostream& stream, const void* item) {
    stream << *static_cast<const T*>(item);
  }

  const volatile void* item_;
  void (*print_)(std::ostream&, const void*);
};

using Pieces = std::initializer_list<Piece>;

JITOPS_LAZY [[gnu::noinline]] std::string join(Pieces pieces) {
  std::ostringstream stream;
  for (const Piece& piece : pieces) piece.print(stream);
  return stream.str();
}

template <class Error = c10::Error>
[[noreturn, gnu::noinline, gnu::cold]] void throw_error(Pieces message) {
  throw Error(join(message));
}

template <class Error>
[[noreturn, gnu::noinline, gnu::cold]] void fail_check(const char* condition, Pieces message) {
  if (message.size() == 0) throw_error<Error>({"Expected ", condition, " to be true, but got false."});
  throw_error<Error>(message);
}

JITOPS_LAZY [[noreturn, gnu::noinline, gnu::cold]] void fail_assertion(const char* condition, const char* file,
                                                                       int line, Pieces message) {
  throw_error({condition, " INTERNAL ASSERT FAILED at \"", file, "\":", line, ". ", join(message)});
}

JITOPS_LAZY [[gnu::noinline, gnu::cold]] void issue_warning(Pieces message) {
  static Function warn("warn");
  warn.call<void>(join(message));
}

}  // namespace jitops::ext

// NOLINTBEGIN(*-identifier-naming): the names are torch's
namespace c10 {

template <class... Items>
std::string str(const Items&... items) {
  return jitops::ext::join({items...});
}

template <class Container>
std::string Join(const std::string& separator, const Container& items) {
  std::string text;
  const char* before = "";
  for (const auto& item : items) text += c10::str(std::exchange(before, separator.c_str()), item);
  return text;
}

JITOPS_LAZY [[gnu::noinline]] int64_t maybe_wrap_dim(int64_t dim, int64_t rank, bool wrap_scalar = true) {
  if (rank <= 0 && !wrap_scalar) {
    jitops::ext::throw_error<IndexError>({"Dimension specified as ", dim, " but tensor has no dimensions"});
  }
  rank = rank <= 0 ? 1 : rank;
  if (dim < -rank || dim >= rank) {
    jitops::ext::throw_error<IndexError>(
        {"Dimension out of range (expected to be in range of [", -rank, ", ", rank - 1, "], but got ", dim, ")"});
  }
  return dim < 0 ? dim + rank : dim;
}

}  // namespace c10
// NOLINTEND(*-identifier-naming)

// These are bare `if` statements, as torch's are, because callers leave out the semicolon.
#define JITOPS_CHECK_WITH(Error, condition, ...)                        \
  if (__builtin_expect((condition) ? 0 : 1, 0)) {                       \
    ::jitops::ext::fail_check<::c10::Error>(#condition, {__VA_ARGS__}); \
  }
#define TORCH_CHECK_WITH(Type, condition, ...) JITOPS_CHECK_WITH(Type, condition, __VA_ARGS__)
#define TORCH_CHECK(condition, ...) JITOPS_CHECK_WITH(Error, condition, __VA_ARGS__)
#define TORCH_CHECK_INDEX(condition, ...) JITOPS_CHECK_WITH(IndexError, condition, __VA_ARGS__)
#define TORCH_CHECK_VALUE(condition, ...) JITOPS_CHECK_WITH(ValueError, condition, __VA_ARGS__)
#define TORCH_CHECK_TYPE(condition, ...) JITOPS_CHECK_WITH(TypeError, condition, __VA_ARGS__)
#define TORCH_CHECK_LINALG(condition, ...) JITOPS_CHECK_WITH(LinAlgError, condition, __VA_ARGS__)
#define TORCH_CHECK_NOT_IMPLEMENTED(condition, ...) JITOPS_CHECK_WITH(NotImplementedError, condition, __VA_ARGS__)
#define TORCH_CHECK_ARG(condition, position, ...) \
  TORCH_CHECK(condition, "invalid argument ", position, ": ", __VA_ARGS__)
#define STD_TORCH_CHECK(condition, ...) JITOPS_CHECK_WITH(Error, condition, __VA_ARGS__)
#define AT_CHECK(condition, ...) JITOPS_CHECK_WITH(Error, condition, __VA_ARGS__)
#define CAFFE_ENFORCE(condition, ...) JITOPS_STATEMENT(JITOPS_CHECK_WITH(Error, condition, __VA_ARGS__))

#define JITOPS_STATEMENT(...) \
  do {                        \
    __VA_ARGS__               \
  } while (false)

#define TORCH_INTERNAL_ASSERT(condition, ...)                                     \
  if (__builtin_expect((condition) ? 0 : 1, 0)) {                                 \
    ::jitops::ext::fail_assertion(#condition, __FILE__, __LINE__, {__VA_ARGS__}); \
  }
#define TORCH_INTERNAL_ASSERT_DEBUG_ONLY(...) TORCH_INTERNAL_ASSERT(__VA_ARGS__)
#define AT_ASSERT(...) JITOPS_STATEMENT(TORCH_INTERNAL_ASSERT(__VA_ARGS__))
#define AT_ASSERTM(...) JITOPS_STATEMENT(TORCH_INTERNAL_ASSERT(__VA_ARGS__))

#define AT_ERROR(...) ::jitops::ext::throw_error({__VA_ARGS__})
#define AT_INDEX_ERROR(...) ::jitops::ext::throw_error<::c10::IndexError>({__VA_ARGS__})
#define C10_THROW_ERROR(Type, message) ::jitops::ext::throw_error<::c10::Type>({message})
#define CAFFE_THROW(...) AT_ERROR(__VA_ARGS__)

#define TORCH_WARN(...) ::jitops::ext::issue_warning({__VA_ARGS__});
#define TORCH_WARN_ONCE(...) \
  JITOPS_STATEMENT(static ::std::atomic<bool> jitops_warned; if (!jitops_warned.exchange(true)) TORCH_WARN(__VA_ARGS__))
#define TORCH_WARN_DEPRECATION(...) TORCH_WARN(__VA_ARGS__)
#define AT_WARN(...) TORCH_WARN(__VA_ARGS__)
