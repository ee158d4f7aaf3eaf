// torch/csrc/utils/tensor_flatten.h: packs many tensors into few buffers, as for an all-reduce, and unpacks them.
#pragma once

#include "shims/torch/operators.h"

// NOLINTBEGIN(*-identifier-naming, *-use-nodiscard): the names are torch's
namespace torch::utils {

using at::flatten_dense_tensors;
using at::unflatten_dense_tensors;

// Equal for tensors that have the same backend and dtype.
JITOPS_LAZY size_t type_id(const at::Tensor& tensor) {
  const at::Type& type = tensor.type();
  constexpr auto kDtypes = static_cast<size_t>(at::ScalarType::NumOptions);
  return (kDtypes * static_cast<size_t>(type.backend())) + static_cast<size_t>(type.scalarType());
}

struct TensorGroup {
  std::vector<at::Tensor> tensors;
  size_t size = 0;  // in bytes

  JITOPS_LAZY size_t type_id() const { return utils::type_id(tensors.at(0)); }
  JITOPS_LAZY at::TensorOptions options() const { return tensors.at(0).options(); }
};

// Groups of one type each. A group ends once it has `size_limit` bytes. With `fine_grained`, all unfinished groups end
// once they have that many between them.
template <class Group = TensorGroup>
std::vector<Group> take_tensors(at::TensorList tensors, size_t size_limit, bool fine_grained = false) {
  std::vector<Group> finished;
  std::map<size_t, Group> unfinished;
  size_t unfinished_bytes = 0;
  const auto finish = [&](size_t type) {
    finished.push_back(std::move(unfinished.extract(type).mapped()));
    unfinished_bytes -= finished.back().size;
  };
  const auto finish_all = [&] {
    while (!unfinished.empty()) finish(unfinished.begin()->first);
  };
  for (const at::Tensor& tensor : tensors) {
    const size_t bytes = tensor.is_sparse() ? tensor._indices().nbytes() + tensor._values().nbytes() : tensor.nbytes();
    Group& group = unfinished[type_id(tensor)];
    group.tensors.push_back(tensor);
    group.size += bytes;
    unfinished_bytes += bytes;
    if (fine_grained && unfinished_bytes >= size_limit) {
      finish_all();
    } else if (group.size >= size_limit) {
      finish(type_id(tensor));
    }
  }
  finish_all();
  return finished;
}

// Undoes take_tensors' grouping: the types come to follow those of `order`, and tensors of one type keep their order.
template <class Tensor = at::Tensor>
void reorder_tensors_like(std::vector<Tensor>& tensors, at::TensorList order) {
  TORCH_CHECK(tensors.size() == order.size(), "reorder_tensors_like: the two lists differ in length");
  std::multimap<size_t, Tensor> unplaced;
  for (const Tensor& tensor : tensors) unplaced.emplace(type_id(tensor), tensor);
  for (size_t place = 0; place < order.size(); ++place) {
    const size_t type = type_id(order[place]);
    TORCH_CHECK(unplaced.find(type) != unplaced.end(), "reorder_tensors_like: the two lists differ in their types");
    tensors[place] = unplaced.extract(unplaced.lower_bound(type)).mapped();
  }
}

template <class Tensor = at::Tensor>
std::pair<Tensor, Tensor> flatten_sparse_tensors(at::TensorList tensors) {
  std::vector<Tensor> indices;
  std::vector<Tensor> values;
  for (const Tensor& tensor : tensors) {
    indices.push_back(tensor._indices());
    values.push_back(tensor._values());
  }
  return {flatten_dense_tensors(indices), flatten_dense_tensors(values)};
}

template <class Tensor = at::Tensor>
std::vector<Tensor> unflatten_sparse_tensors(const at::Tensor& flat_indices, const at::Tensor& flat_values,
                                             at::TensorList tensors) {
  std::vector<Tensor> unflattened;
  int64_t indices_used = 0;
  int64_t values_used = 0;
  const auto take = [](const Tensor& flat, int64_t& used, const Tensor& model) {
    return flat.narrow(0, std::exchange(used, used + model.numel()), model.numel()).view(model.sizes());
  };
  for (const Tensor& model : tensors) {
    const Tensor indices = take(flat_indices, indices_used, model._indices());
    const Tensor values = take(flat_values, values_used, model._values());
    unflattened.push_back(at::_sparse_coo_tensor_unsafe(indices, values, model.sizes(),
                                                        values.options().layout(at::kSparse), model.is_coalesced()));
  }
  return unflattened;
}

}  // namespace torch::utils
// NOLINTEND(*-identifier-naming, *-use-nodiscard)
