// The methods that call torch and are not generated. This is part of the body of at::Tensor.
// NOLINTBEGIN(*-identifier-naming, *-use-nodiscard, *-const-return-type): the names are torch's

// ---- Conversions. Each returns this tensor, with no call, if nothing is to change. ----
JITOPS_LAZY Tensor contiguous(MemoryFormat format = MemoryFormat::Contiguous) const;
JITOPS_LAZY MaybeOwned<Tensor> expect_contiguous(MemoryFormat format = MemoryFormat::Contiguous) const {
  return MaybeOwned<Tensor>::owned(contiguous(format));
}

JITOPS_LAZY Tensor to(TensorOptions options = {}, bool non_blocking = false, bool copy = false,
                      std::optional<MemoryFormat> format = std::nullopt) const;
JITOPS_LAZY Tensor to(Device device, ScalarType type, bool non_blocking = false, bool copy = false,
                      std::optional<MemoryFormat> format = std::nullopt) const {
  return to(TensorOptions(device).dtype(type), non_blocking, copy, format);
}
JITOPS_LAZY Tensor to(const Tensor& other, bool non_blocking = false, bool copy = false,
                      std::optional<MemoryFormat> format = std::nullopt) const {
  return to(other.options(), non_blocking, copy, format);
}
JITOPS_LAZY Tensor cpu() const { return to(kCPU); }
JITOPS_LAZY Tensor cuda() const { return to(kCUDA); }
JITOPS_LAZY Tensor meta() const { return to(kMeta); }
JITOPS_LAZY Tensor toType(ScalarType type) const { return to(type); }
JITOPS_LAZY Tensor toType(const Type& type, bool non_blocking = false) const {
  return to(type.options(), non_blocking);
}
JITOPS_LAZY Tensor toBackend(Backend backend) const { return to(backend); }
JITOPS_LAZY Tensor toBackend(DeviceType type) const { return to(type); }

// 0.4's names for data<T>() and item<T>().
#define JITOPS_OLD_ACCESS(Type, Name)                                   \
  JITOPS_LAZY Type* to##Name##Data() const { return data_ptr<Type>(); } \
  JITOPS_LAZY Type toC##Name() const { return item<Type>(); }
AT_FORALL_SCALAR_TYPES(JITOPS_OLD_ACCESS)  // NOLINT(*-macro-parentheses)
#undef JITOPS_OLD_ACCESS

JITOPS_LAZY Tensor new_empty(IntArrayRef sizes, TensorOptions options = {}) const;
JITOPS_LAZY Tensor new_zeros(IntArrayRef sizes, TensorOptions options = {}) const;

// Otherwise the dimension would be taken for `unbiased`.
JITOPS_LAZY Tensor var(int dimension) const { return var(IntArrayRef{dimension}); }
JITOPS_LAZY Tensor std(int dimension) const { return std(IntArrayRef{dimension}); }

// ---- Indexing ----
JITOPS_LAZY Tensor operator[](int64_t index) const { return select(0, index); }
JITOPS_LAZY Tensor operator[](const Scalar& index) const {
  TORCH_CHECK_INDEX(index.isIntegral(), "Can only index tensors with integral scalars");
  return select(0, index.toLong());
}
JITOPS_LAZY Tensor operator[](const Tensor& index) const {
  TORCH_CHECK_INDEX(index.defined(), "Can only index with tensors that are defined");
  TORCH_CHECK_INDEX(index.dim() == 0, "Can only index with tensors that are scalars (zero-dim)");
  return (*this)[index.item()];
}

JITOPS_LAZY Tensor index(ArrayRef<indexing::TensorIndex> indices) const;
JITOPS_LAZY Tensor index(std::initializer_list<indexing::TensorIndex> indices) const;
JITOPS_LAZY Tensor index(const Tensor& only) const { return index(List<std::optional<Tensor>>{only}); }
JITOPS_LAZY Tensor& index_put_(ArrayRef<indexing::TensorIndex> indices, const Tensor& source) const;
JITOPS_LAZY Tensor& index_put_(ArrayRef<indexing::TensorIndex> indices, const Scalar& source) const;
JITOPS_LAZY Tensor& index_put_(std::initializer_list<indexing::TensorIndex> indices, const Tensor& source) const;
JITOPS_LAZY Tensor& index_put_(std::initializer_list<indexing::TensorIndex> indices, const Scalar& source) const;

// ---- Operators ----
JITOPS_LAZY Tensor operator-() const { return neg(); }
JITOPS_LAZY Tensor operator~() const { return bitwise_not(); }
#define JITOPS_ASSIGNMENT(symbol, name)                                            \
  JITOPS_LAZY Tensor& operator symbol(const Tensor& other) { return name(other); } \
  JITOPS_LAZY Tensor& operator symbol(const Scalar& other) { return name(other); }
JITOPS_ASSIGNMENT(+=, add_)
JITOPS_ASSIGNMENT(-=, sub_)
JITOPS_ASSIGNMENT(*=, mul_)
JITOPS_ASSIGNMENT(/=, div_)
JITOPS_ASSIGNMENT(&=, bitwise_and_)
JITOPS_ASSIGNMENT(|=, bitwise_or_)
JITOPS_ASSIGNMENT(^=, bitwise_xor_)
#undef JITOPS_ASSIGNMENT

// ---- Autograd ----
JITOPS_LAZY bool requires_grad() const { return defined() && attribute<bool>("requires_grad"); }
JITOPS_LAZY Tensor& requires_grad_(bool on = true) const {
  method<void>("requires_grad_", on);
  return const_cast<Tensor&>(*this);
}
JITOPS_LAZY Tensor& set_requires_grad(bool on) const { return requires_grad_(on); }
// It is const so that `auto& gradient = x.grad()` binds.
JITOPS_LAZY const Tensor grad() const { return attribute<Tensor>("grad"); }
JITOPS_LAZY MutableGrad mutable_grad() const;
JITOPS_LAZY void backward(const Tensor& gradient = Tensor(), std::optional<bool> retain_graph = std::nullopt,
                          bool create_graph = false, std::optional<TensorList> inputs = std::nullopt) const {
  method<void>("backward", gradient, retain_graph, create_graph, inputs);
}
JITOPS_LAZY Tensor variable_data() const { return data(); }
JITOPS_LAZY Tensor tensor_data() const { return detach(); }
JITOPS_LAZY void set_data(const Tensor& data) const {
  jitops::ext::set_attribute(jitops::ext::pass(*this), "data", jitops::ext::pass(data));
}
JITOPS_LAZY bool is_view() const { return _base().defined(); }
JITOPS_LAZY Tensor _base() const { return attribute<Tensor>("_base"); }
// NOLINTEND(*-identifier-naming, *-use-nodiscard, *-const-return-type)
