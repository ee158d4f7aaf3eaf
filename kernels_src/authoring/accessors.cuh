// The tensors in the body of a user's operator: x(i, j) reads, y(i, j) = v stores, and y.add(i, j, v) adds atomically.
// y.max and y.min are atomic too.
//
// A plain read or store passes through few functions and no loop, since each adds to the time of every compile.
#pragma once

#include "authoring/extremes.cuh"
#include "authoring/fault.cuh"
#include "common/divisor.cuh"
#include "common/floats.cuh"

namespace jitops::kernels {

#if defined(JITOPS_DEBUG) || defined(JITOPS_EMULATOR)
inline constexpr bool kChecksBounds = true;
#else
inline constexpr bool kChecksBounds = false;
#endif

// What reading a T gives.
template <class T>
using Arithmetic = Choose<Integer<T>, T, Wide<T>>;

template <class T>
Arithmetic<T> from_stored(T value) {
  if constexpr (Integer<T>) {
    return value;
  } else {
    return widen(value);
  }
}

// Lets the compiler move a load past stores.
template <class T>
Arithmetic<T> load_constant(const T* address) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(T) >= 4) {
    return __ldg(address);
  } else {
    return from_stored(bit_cast<T>(__ldg(reinterpret_cast<const Choose<sizeof(T) == 2, uint16, uint8>*>(address))));
  }
#else
  return from_stored(*address);
#endif
}

// The host passes a tensor as words: its address, its sizes, then its strides. Offset is int if all of them fit.
template <class T, int kRank, class Offset>
class Accessor {
 public:
  Accessor(const int64* words, bool present, int number, Fault* fault)
      : words_(words), present_(present), number_(number), fault_(fault) {}

  explicit operator bool() const { return present_; }
  [[nodiscard]] T* data() const { return reinterpret_cast<T*>(words_[0]); }  // NOLINT(*-no-int-to-ptr)
  [[nodiscard]] int64 size(int dimension) const { return words_[1 + dimension]; }
  [[nodiscard]] int64 stride(int dimension) const { return words_[1 + kRank + dimension]; }

 protected:
  struct Element {
    T* address;
    bool exists;
  };

  template <class... Indices>
  [[nodiscard]] Element find(Indices... indices) const {
    static_assert(sizeof...(indices) == kRank, "a tensor takes one index for each of its dimensions");
    static_assert((Integer<Indices> && ...), "an index must be an integer");
    [[maybe_unused]] int dimension = 0;
    if constexpr (kChecksBounds) {
      if (present_ && !(is_inside(dimension++, indices) && ...)) return {};
    }
    [[maybe_unused]] const int64* strides = words_ + 1 + kRank;
    Offset offset = 0;
    ((offset += static_cast<Offset>(indices) * static_cast<Offset>(*strides++)), ...);
    T* address = data() + offset;
#ifdef __CUDA_ARCH__
    __builtin_assume(__isGlobal(address));
#endif
    return {address, present_};
  }

 private:
  [[nodiscard]] bool is_inside(int dimension, int64 index) const {
    if (static_cast<uint64>(index) < static_cast<uint64>(size(dimension))) return true;
    report(dimension, index);
    return false;
  }

  // A CUDA graph gives the host no chance to read a fault.
  void report(int dimension, int64 index) const {
#if defined(__CUDA_ARCH__) && defined(JITOPS_DEBUG)
    if (fault_ == nullptr) {
      printf("jitops: tensor %d: index %ld is out of bounds for size %ld\n", number_, index, size(dimension));
      __trap();
    }
    if (atomicCAS(reinterpret_cast<uint32*>(&fault_->tensor), 0U, static_cast<uint32>(number_)) != 0) return;
#endif
    *fault_ = {static_cast<uint64>(number_), dimension, index, size(dimension)};
#ifdef JITOPS_EMULATOR
    emulator::machine->trap("an index is out of bounds");
#endif
  }

  const int64* words_;
  bool present_;
  int number_;
  Fault* fault_;
};

// An absent tensor reads as 0.
template <class T, int kRank, class Offset>
struct Input : Accessor<const T, kRank, Offset> {
  using Accessor<const T, kRank, Offset>::Accessor;

  template <class... Indices>
  Arithmetic<T> operator()(Indices... indices) const {
    const auto element = this->find(indices...);
    return element.exists ? load_constant(element.address) : 0;
  }
};

// A gradient that is not wanted ignores stores, and the compiler drops the work that led to them.
template <class T, int kRank, class Offset, bool kHasInitialValue = false>
class Output : public Accessor<T, kRank, Offset> {
  using Value = Arithmetic<T>;
  using Element = typename Accessor<T, kRank, Offset>::Element;

 public:
  using Accessor<T, kRank, Offset>::Accessor;

  // NOLINTBEGIN(*-unconventional-assign-operator, *-unhandled-self-assignment): it stands for an element
  struct Reference {
    Element element;

    operator Value() const { return element.exists ? from_stored(*element.address) : 0; }
    Value operator=(Value value) const {
      if constexpr (__is_class(T)) {
        if (element.exists) *element.address = narrow<T>(value);
      } else {
        if (element.exists) *element.address = value;
      }
      return value;
    }
    Value operator=(const Reference& other) const { return *this = Value{other}; }
    Value operator+=(Value value) const { return *this = *this + value; }
    Value operator-=(Value value) const { return *this = *this - value; }
    Value operator*=(Value value) const { return *this = *this * value; }
    Value operator/=(Value value) const { return *this = *this / value; }
  };
  // NOLINTEND(*-unconventional-assign-operator, *-unhandled-self-assignment)

  template <class... Indices>
  Reference operator()(Indices... indices) const {
    return {this->find(indices...)};
  }

  template <class... Arguments>
  void add(Arguments... arguments) const {
    update<Update::add, kRank>(arguments...);
  }

  template <class... Arguments>
  void max(Arguments... arguments) const {
    static_assert(kHasInitialValue, "max needs an initial value in the signature, as in (y: T[N] = -inf)");
    update<Update::max, kRank>(arguments...);
  }

  template <class... Arguments>
  void min(Arguments... arguments) const {
    static_assert(kHasInitialValue, "min needs an initial value in the signature, as in (y: T[N] = inf)");
    update<Update::min, kRank>(arguments...);
  }

 private:
  enum class Update : uint8 { add, max, min };

  // Moves the indices to the back, one at a time, which leaves the value in front.
  template <Update kUpdate, int kTurns, class First, class... Rest>
  void update(First first, Rest... rest) const {
    static_assert(sizeof...(rest) == kRank, "add, max and min take one index for each dimension, and then a value");
    static_assert(sizeof(T) >= 4, "add, max and min need a float, int32 or int64 tensor");
    if constexpr (kTurns > 0) {
      update<kUpdate, kTurns - 1>(rest..., first);
    } else if (const Element element = this->find(rest...); element.exists) {
      if constexpr (kUpdate == Update::add) {
        using Atom = Choose<Integer<T> && sizeof(T) == 8, unsigned long long, T>;
        atomicAdd(reinterpret_cast<Atom*>(element.address), static_cast<Atom>(static_cast<T>(first)));
      } else {
        keep_extreme<kUpdate == Update::max>(element.address, static_cast<T>(first));
      }
    }
  }
};

// The float32 sums that stand for an output of halves.
template <class T, int kRank, class Offset, bool kHasInitialValue = false>
struct Sums : Output<T, kRank, Offset, kHasInitialValue> {
  using Output<T, kRank, Offset, kHasInitialValue>::Output;

  [[nodiscard]] T* data() const {  // NOLINT(*-shadowing-base-method): that is its purpose
    static_assert(kRank < 0,
                  "a half output that is read, added to or passed on is summed in float32, and has no data()");
    return nullptr;
  }
};

// The fastest-changing index of an item. The host passes an extent as two words: the number, and its Divisor's rest.
inline int64 peel_extent(uint32& item, const int64* words) {
  return Divisor{static_cast<uint32>(words[0]), static_cast<uint32>(words[1]), static_cast<int>(words[1] >> 32)}.peel(
      item);
}

inline int64 peel_extent(uint64& item, const int64* words) { return peel(item, words[0]); }

}  // namespace jitops::kernels
