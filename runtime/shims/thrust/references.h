// What host code gets from a device pointer. Each use copies the item, and waits for the current stream.
#pragma once

#include "shims/cuda.h"
// It needs the standard headers.
#include "shims/thrust_iterators.h"

// NOLINTBEGIN(*-identifier-naming, *-assign*, *-macro-parentheses): the names are Thrust's
namespace thrust {

template <class T>
class device_reference {
 public:
  using value_type = std::remove_cv_t<T>;

  explicit device_reference(T& item) : address_(std::addressof(item)) {}
  device_reference(const device_reference&) = default;

  device_ptr<T> operator&() const { return device_ptr<T>(address_); }

  operator value_type() const {
    value_type value{};
    cudaMemcpy(static_cast<void*>(&value), address_, sizeof(T), cudaMemcpyDeviceToHost);
    return value;
  }
  const device_reference& operator=(const value_type& value) const {
    cudaMemcpy(address_, &value, sizeof(T), cudaMemcpyHostToDevice);
    return *this;
  }
  const device_reference& operator=(const device_reference& other) const { return *this = value_type(other); }

#define JITOPS_UPDATE(sign)                                                   \
  const device_reference& operator sign## = (const value_type& other) const { \
    return *this = value_type(*this) sign other;                              \
  }
  JITOPS_UPDATE(+)
  JITOPS_UPDATE(-)
  JITOPS_UPDATE(*)
  JITOPS_UPDATE(/)
#undef JITOPS_UPDATE

  friend std::ostream& operator<<(std::ostream& stream, const device_reference& item) {
    return stream << value_type(item);
  }

 private:
  T* address_;
};

}  // namespace thrust
// NOLINTEND(*-identifier-naming, *-assign*, *-macro-parentheses)
