// The standard library, and Thrust.
#include <thrust/iterator/zip_iterator.h>

#include <algorithm>
#include <array>
#include <functional>
#include <tuple>

#include "shims_checks.cuh"

enum class Small : uint8_t { kOne };
struct Base {};
struct Derived : Base {};

__global__ void traits(int* report) {
  using namespace std;
  CHECK(SAME(decay_t<const int (&)[2]>, const int*) && SAME(remove_cvref_t<const volatile int&>, int));
  CHECK(SAME(make_unsigned_t<int64_t>, uint64_t) && SAME(underlying_type_t<Small>, uint8_t));
  CHECK(is_same_v<common_type_t<int, float, char>, float> && is_same_v<invoke_result_t<less<int>, int, int>, bool>);
  CHECK(is_signed_v<float> && is_unsigned_v<bool> && !is_signed_v<Base> && !is_integral_v<Small>);
  CHECK(is_pointer_v<int* const> && !is_const_v<const int*> && is_lvalue_reference_v<int&> && !is_reference_v<void>);
  CHECK(is_base_of_v<Base, Derived> && is_convertible_v<Derived, Base> && !is_convertible_v<Small, int>);
  CHECK(disjunction_v<false_type, true_type> && !conjunction_v<true_type, false_type>);
  CHECK(numeric_limits<bool>::max() && numeric_limits<int>::digits10 == 9 && numeric_limits<int8_t>::min() == -128);
  CHECK(numeric_limits<float>::denorm_min() == 0x1p-149f && numeric_limits<double>::max_digits10 == 17);
}

__device__ std::tuple<int, float> split(float value) { return {static_cast<int>(value), value - std::trunc(value)}; }

__global__ void containers(int* report) {
  const auto [whole, part] = split(2.5f);
  int first;
  double second;
  std::tie(first, second) = split(3.25f);
  CHECK(whole == 2 && part == .5f && first == 3 && second == .25);
  std::tie(first, std::ignore) = std::make_pair(7, 'a');
  auto three = std::make_tuple('a', 2., first);
  std::get<2>(three) += 1;
  CHECK(std::apply([](char, double a, int b) { return a * b; }, three) == 16 && three < std::make_tuple('a', 3., 0));
  std::array<int, 3> items{{4, 9, 1}}, others = {1, 2, 3};
  std::swap(items, others);
  CHECK(*std::max_element(others.begin(), others.end()) == 9 && items.back() == 3 && items != others);
  CHECK(items.at(1) == 2 && *items.rbegin() == 3 && *++items.rbegin() == 2 && items.rend() - items.rbegin() == 3);
  CHECK(std::size(items) == 3 && std::size("ab") == 3 && std::end(items) - std::begin(items) == 3);
  struct Plain { int a, b; };
  const auto [one, two] = Plain{1, 2};
  const auto [four, five] = std::pair(4, 5);
  CHECK(one + two + four + five == 12);
  auto [low, high] = std::pair<int, Small>(std::move(first), Small::kOne);
  CHECK(low == 7 && high == Small::kOne && std::make_index_sequence<4>::size() == 4);
  CHECK(std::max({1, 5, 3}) == 5 && std::min(1, 2, std::greater<int>()) == 2 && std::clamp(9, 0, 3) == 3);
  CHECK(*std::min_element(others.begin(), others.end()) == 1 && !std::empty(items) && *std::data(items) == 1);
  CHECK(std::minmax(first, one).second == 7 && SAME(decltype(std::forward<int>(std::declval<int&>())), int&&));
  CHECK(std::plus<>()(1, .5) == 1.5 && std::abs(-2.5f) == 2.5f && std::lround(2.5) == 3);
}

struct Twice {
  __device__ int operator()(int value) const { return 2 * value; }
};

__global__ void thrusts_iterators(int* report) {
  int items[] = {4, 9, 1};
  const int places[] = {2, 0};
  CHECK(thrust::raw_pointer_cast(thrust::device_pointer_cast(items) + 1) == items + 1);
  const auto counting = thrust::make_counting_iterator(5);
  CHECK(counting[2] == 7 && thrust::make_constant_iterator(3)[9] == 3 && thrust::distance(counting, counting + 4) == 4);
  CHECK(thrust::make_reverse_iterator(items + 3)[0] == 1 && thrust::make_transform_iterator(items, Twice())[1] == 18);
  CHECK(thrust::make_permutation_iterator(items, places)[1] == 4);
  CHECK(thrust::get<1>(thrust::make_zip_iterator(thrust::make_tuple(counting, items + 0))[1]) == 9);
  const auto discarding = thrust::make_discard_iterator();
  discarding[1] = 5;
  CHECK(discarding + 2 - discarding == 2);
}
