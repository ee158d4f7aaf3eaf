// at::Tensor: a counted reference to a torch tensor, whose pointer, sizes and strides are at hand.
#pragma once

#include "shims/torch/generator.h"
#include "shims/torch/legacy_type.h"
#include "shims/torch/strides.h"

// NOLINTBEGIN(*-identifier-naming, *-use-nodiscard, *-unconventional-assign-operator): the names are torch's
namespace at {

namespace Reduction {
enum Reduction : uint8_t { None, Mean, Sum, END };
}

namespace indexing {
class TensorIndex;
}

class Storage;
class MutableGrad;

class Tensor {
 public:
  constexpr Tensor() noexcept : handle_(nullptr) {}  // spelt out, so that default arguments below may use it
  Tensor(const Tensor& other) noexcept : handle_(retain(other.handle_)) {}
  Tensor(Tensor&& other) noexcept : handle_(other.handle_) { other.handle_ = nullptr; }
  ~Tensor() {
    if (handle_ != nullptr) release(handle_);
  }

  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it retains before it releases
  Tensor& operator=(const Tensor& other) & noexcept { return hold(retain(other.handle_)); }
  Tensor& operator=(Tensor&& other) & noexcept {
    jitops_ext_tensor* const taken = other.handle_;
    other.handle_ = nullptr;
    return hold(taken);
  }
  // Assigning to a temporary, as in `x[0] = y`, writes its elements.
  JITOPS_LAZY Tensor& operator=(const Tensor& source) && { return copy_(source); }
  JITOPS_LAZY Tensor& operator=(const Scalar& value) && { return fill_(value); }

  static Tensor jitops_borrow(jitops_ext_tensor* handle) {
    Tensor tensor;
    tensor.handle_ = retain(handle);
    return tensor;
  }
  jitops_ext_tensor* jitops_handle() const { return handle_; }

  // Current metadata. An undefined tensor has one dimension of size 0, as in torch.
  [[gnu::noinline]] const jitops_ext_tensor& jitops_facts() const {
    static constexpr int64_t kZero = 0;
    static constexpr jitops_ext_tensor kUndefined{
        0, nullptr, 0, nullptr, &kZero, &kZero, 0, 1, static_cast<int32_t>(ScalarType::Undefined), -1, -1, 0, 1};
    if (handle_ == nullptr) return kUndefined;
    const jitops_ext_table& table = jitops::ext::table();
    if (__atomic_load_n(&handle_->epoch, __ATOMIC_ACQUIRE) != __atomic_load_n(table.epoch, __ATOMIC_ACQUIRE)) {
      jitops::ext::check(table.refresh_tensor(handle_));
    }
    return *handle_;
  }

  bool defined() const { return handle_ != nullptr; }
  void reset() { hold(nullptr); }
  bool is_same(const Tensor& other) const {
    return defined() && other.defined() ? handle_->object == other.handle_->object : handle_ == other.handle_;
  }

  // ---- Shape ----
  int64_t dim() const { return jitops_facts().rank; }
  int64_t ndimension() const { return dim(); }
  int64_t numel() const { return jitops_facts().elements; }
  JITOPS_LAZY IntArrayRef sizes() const { return per_dimension(&jitops_ext_tensor::sizes); }
  JITOPS_LAZY IntArrayRef strides() const {
    TORCH_CHECK(defined(), "strides() called on an undefined Tensor");
    TORCH_CHECK(layout() == kStrided, layout(), " tensors do not have strides");
    return per_dimension(&jitops_ext_tensor::strides);
  }
  JITOPS_LAZY [[gnu::noinline]] int64_t size(int64_t dimension) const { return pick(sizes(), dimension); }
  JITOPS_LAZY [[gnu::noinline]] int64_t stride(int64_t dimension) const { return pick(strides(), dimension); }
  JITOPS_LAZY int64_t storage_offset() const { return method<int64_t>("storage_offset"); }
  JITOPS_LAZY IntArrayRef sym_sizes() const { return sizes(); }
  JITOPS_LAZY IntArrayRef sym_strides() const { return strides(); }
  JITOPS_LAZY int64_t sym_size(int64_t dimension) const { return size(dimension); }
  JITOPS_LAZY int64_t sym_stride(int64_t dimension) const { return stride(dimension); }
  JITOPS_LAZY int64_t sym_storage_offset() const { return storage_offset(); }
  int64_t sym_numel() const { return numel(); }

  bool is_contiguous() const { return jitops_facts().is_contiguous != 0; }
  JITOPS_LAZY bool is_contiguous(MemoryFormat format) const;
  JITOPS_LAZY bool is_non_overlapping_and_dense() const {
    return layout() == kStrided && jitops::ext::is_dense(jitops_facts());
  }
  JITOPS_LAZY MemoryFormat suggest_memory_format(bool exact_match = false) const;

  // ---- Dtype, device and layout ----
  ScalarType scalar_type() const { return static_cast<ScalarType>(jitops_facts().dtype); }
  caffe2::TypeMeta dtype() const { return scalarTypeToTypeMeta(scalar_type()); }
  int64_t element_size() const { return static_cast<int64_t>(itemsize()); }
  size_t itemsize() const { return elementSize(scalar_type()); }
  size_t nbytes() const { return numel() * itemsize(); }
  bool is_floating_point() const { return isFloatingType(scalar_type()); }
  bool is_complex() const { return isComplexType(scalar_type()); }
  bool is_signed() const { return isSignedType(scalar_type()); }
  bool is_quantized() const { return isQIntType(scalar_type()); }

  JITOPS_LAZY [[gnu::noinline]] Device device() const {
    TORCH_CHECK(defined(), "tensor does not have a device");
    const jitops_ext_tensor& facts = jitops_facts();
    return {static_cast<DeviceType>(facts.device_type), static_cast<DeviceIndex>(facts.device_index)};
  }
  JITOPS_LAZY DeviceIndex get_device() const { return device().index(); }
  bool is_cpu() const { return is_on(kCPU); }
  bool is_cuda() const { return is_on(kCUDA); }
  bool is_hip() const { return is_on(kHIP); }
  bool is_xla() const { return is_on(kXLA); }
  bool is_xpu() const { return is_on(kXPU); }
  bool is_mps() const { return is_on(kMPS); }
  bool is_meta() const { return is_on(kMeta); }

  Layout layout() const { return static_cast<Layout>(jitops_facts().layout); }
  bool is_sparse() const { return layout() == kSparse; }
  bool is_sparse_csr() const { return layout() == kSparseCsr; }
  bool is_mkldnn() const { return layout() == kMkldnn; }
  JITOPS_LAZY bool is_nested() const { return attribute<bool>("is_nested"); }
  bool is_variable() const { return true; }

  JITOPS_LAZY [[gnu::noinline]] TensorOptions options() const {
    return TensorOptions(device()).dtype(scalar_type()).layout(layout());
  }
  JITOPS_LAZY [[gnu::noinline]] Type& type() const {
    const Backend backend = defined() ? deviceTypeToBackend(device().type(), layout()) : Backend::Undefined;
    return getDeprecatedTypeProperties(backend, scalar_type());
  }
  JITOPS_LAZY std::string toString() const { return type().toString(); }
  JITOPS_LAZY void print() const { std::cerr << '[' << toString() << ' ' << sizes() << "]\n"; }

  // ---- Elements ----
  bool has_storage() const { return defined() && layout() == kStrided; }
  JITOPS_LAZY Storage storage() const;
  JITOPS_LAZY bool is_alias_of(const Tensor& other) const;

  JITOPS_LAZY [[gnu::noinline]] void* data_ptr() const {
    TORCH_CHECK(has_storage(), "Cannot access data pointer of Tensor that doesn't have storage");
    return handle_->data;
  }
  JITOPS_LAZY void* mutable_data_ptr() const { return data_ptr(); }
  JITOPS_LAZY const void* const_data_ptr() const { return data_ptr(); }

  template <class T>
  T* data_ptr() const {
    return static_cast<T*>(data_of_type(CppTypeToScalarType<T>::value));
  }
  template <class T>
  T* mutable_data_ptr() const {
    return data_ptr<T>();
  }
  template <class T>
  const T* const_data_ptr() const {
    return data_ptr<T>();
  }
  template <class T>
  T* data() const {
    return data_ptr<T>();
  }
  template <class T>
  T item() const {
    return item().template to<T>();
  }

  template <class T, size_t kRank>
  TensorAccessor<T, kRank> accessor() const {
    const jitops_ext_tensor& facts = facts_for_accessor(kRank, false);
    return {data_ptr<T>(), facts.sizes, facts.strides};
  }
  template <class T, size_t kRank, template <class> class Traits = DefaultPtrTraits, class Index = int64_t>
  GenericPackedTensorAccessor<T, kRank, Traits, Index> generic_packed_accessor() const {
    const jitops_ext_tensor& facts = facts_for_accessor(kRank, sizeof(Index) < sizeof(int64_t));
    return {data_ptr<T>(), facts.sizes, facts.strides};
  }
  template <class T, size_t kRank, template <class> class Traits = DefaultPtrTraits, class Index = int64_t>
  GenericPackedTensorAccessor<T, kRank, Traits, Index> packed_accessor() const {
    return generic_packed_accessor<T, kRank, Traits, Index>();
  }
  template <class T, size_t kRank, template <class> class Traits = DefaultPtrTraits>
  PackedTensorAccessor32<T, kRank, Traits> packed_accessor32() const {
    return generic_packed_accessor<T, kRank, Traits, int32_t>();
  }
  template <class T, size_t kRank, template <class> class Traits = DefaultPtrTraits>
  PackedTensorAccessor64<T, kRank, Traits> packed_accessor64() const {
    return generic_packed_accessor<T, kRank, Traits, int64_t>();
  }

#include "shims/torch/generated/methods.h"
#include "shims/torch/written_methods.h"

 private:
  static jitops_ext_tensor* retain(jitops_ext_tensor* handle) {
    if (handle != nullptr) __atomic_add_fetch(&handle->references, 1, __ATOMIC_RELAXED);
    return handle;
  }
  [[gnu::noinline]] static void release(jitops_ext_tensor* handle) noexcept {
    if (__atomic_sub_fetch(&handle->references, 1, __ATOMIC_ACQ_REL) != 0) return;
    jitops::ext::known_table.load()->destroy_tensor(handle);
  }
  Tensor& hold(jitops_ext_tensor* handle) noexcept {
    Tensor former;
    former.handle_ = handle_;
    handle_ = handle;
    return *this;
  }

  bool is_on(DeviceType type) const { return jitops_facts().device_type == static_cast<int32_t>(type); }

  JITOPS_LAZY IntArrayRef per_dimension(const int64_t* jitops_ext_tensor::* member) const {
    const jitops_ext_tensor& facts = jitops_facts();
    return {facts.*member, static_cast<size_t>(facts.rank)};
  }
  JITOPS_LAZY static int64_t pick(IntArrayRef numbers, int64_t dimension) {
    if (static_cast<size_t>(dimension) < numbers.size()) return numbers[dimension];
    return numbers[maybe_wrap_dim(dimension, static_cast<int64_t>(numbers.size()), false)];
  }

  JITOPS_LAZY [[gnu::noinline]] void* data_of_type(ScalarType type) const {
    TORCH_CHECK(scalar_type() == type, "expected scalar type ", type, " but found ", scalar_type());
    return data_ptr();
  }
  JITOPS_LAZY const jitops_ext_tensor& facts_for_accessor(int64_t rank, bool has_32_bits) const;

  template <class Result>
  Result attribute(const char* name) const {
    return jitops::ext::get_attribute<Result>(jitops::ext::pass(*this), name);
  }
  template <class Result, class... Arguments>
  Result method(const char* name, const Arguments&... arguments) const {
    return jitops::ext::call_method<Result>(jitops::ext::pass(*this), name, jitops::ext::pass(arguments)...);
  }

  jitops_ext_tensor* handle_;  // NOLINT(*-use-default-member-init)
};

using TensorBase = Tensor;

}  // namespace at
// NOLINTEND(*-identifier-naming, *-use-nodiscard, *-unconventional-assign-operator)

namespace jitops::ext {

inline Value pass(const at::Tensor& tensor) { return pointer_value(JITOPS_EXT_TENSOR, tensor.jitops_handle()); }

inline Value pass(at::TensorList tensors) {
  static_assert(sizeof(at::Tensor) == sizeof(jitops_ext_tensor*), "the table reads tensors as their handles");
  return pointer_value(JITOPS_EXT_TENSORS, tensors.data(), tensors.size());
}

template <>
struct Convert<at::Tensor> : ConvertByPass<at::Tensor> {
  static std::string type() { return "Tensor"; }  // NOLINT(*-use-string-view)
  static at::Tensor from(const Value& value) {
    return at::Tensor::jitops_borrow(value.kind == JITOPS_EXT_TENSOR ? value.as.tensor : nullptr);
  }
};

}  // namespace jitops::ext
