// torch's caching allocator. Each block is a tensor of bytes.
#pragma once

#include <map>
#include <mutex>

#include "shims/cuda/torch_streams.h"

namespace jitops::ext {

// The blocks that are known only by their addresses. No tensor is made or freed under the lock, as that takes the GIL.
template <class Block>
class RawBlocks {
 public:
  // Never destroyed: Python has gone by the time that static objects are.
  static RawBlocks& all() {
    static auto* blocks = new RawBlocks;
    return *blocks;
  }

  void* keep(Block block) {
    void* const address = block.data_ptr();
    const std::scoped_lock lock(mutex_);
    blocks_.emplace(address, std::move(block));
    return address;
  }

  // An undefined tensor, if there is no block at that address.
  Block take(void* address) {
    const std::scoped_lock lock(mutex_);
    auto node = blocks_.extract(address);
    return node ? std::move(node.mapped()) : Block();
  }

 private:
  std::mutex mutex_;
  std::map<void*, Block> blocks_;
};

JITOPS_LAZY at::Tensor allocate_block(size_t bytes) {
  const c10::Device device = cuda_device(c10::cuda::current_device());
  return at::empty({static_cast<int64_t>(bytes)}, at::TensorOptions().dtype(at::kByte).device(device));
}

}  // namespace jitops::ext

// NOLINTBEGIN(*-identifier-naming): the names are torch's
namespace c10 {

class DataPtr {
 public:
  DataPtr() = default;
  explicit DataPtr(at::Tensor block) : block_(std::move(block)) {}

  [[nodiscard]] void* get() const { return block_.defined() ? block_.data_ptr() : nullptr; }
  [[nodiscard]] void* mutable_get() const { return get(); }
  JITOPS_LAZY [[nodiscard]] Device device() const {
    return block_.defined() ? block_.device() : Device(DeviceType::CPU);
  }
  [[nodiscard]] const at::Tensor& block() const { return block_; }
  explicit operator bool() const { return get() != nullptr; }
  void clear() { block_ = at::Tensor(); }

 private:
  at::Tensor block_;
};

// That of CUDA memory is the only one.
struct Allocator {
  JITOPS_LAZY [[nodiscard]] DataPtr allocate(size_t bytes) const { return DataPtr(jitops::ext::allocate_block(bytes)); }
  template <class Block = at::Tensor>
  [[nodiscard]] void* raw_allocate(size_t bytes) const {
    return bytes == 0 ? nullptr : jitops::ext::RawBlocks<Block>::all().keep(jitops::ext::allocate_block(bytes));
  }
  template <class Block = at::Tensor>
  void raw_deallocate(void* address) const {
    TORCH_CHECK(address == nullptr || jitops::ext::RawBlocks<Block>::all().take(address).defined(),
                "invalid device pointer: this module has no such block of torch's allocator");
  }
  JITOPS_LAZY [[nodiscard]] void* raw_alloc(size_t bytes) const { return raw_allocate(bytes); }
  JITOPS_LAZY void raw_delete(void* address) const { raw_deallocate(address); }
};

namespace cuda::CUDACachingAllocator {

using CUDAAllocator = Allocator;

JITOPS_LAZY Allocator* get() {
  static Allocator allocator;
  return &allocator;
}

JITOPS_LAZY void* raw_alloc(size_t bytes) { return get()->raw_allocate(bytes); }
JITOPS_LAZY void raw_delete(void* address) { get()->raw_deallocate(address); }
JITOPS_LAZY void* raw_alloc_with_stream(size_t bytes, cudaStream_t stream) {
  if (jitops::ext::table_stream(stream) == nullptr) return raw_alloc(bytes);
  const CUDAStreamGuard guard(getStreamFromExternal(stream, -1));
  return raw_alloc(bytes);
}

JITOPS_LAZY void recordStream(const DataPtr& memory, CUDAStream stream) {
  static jitops::ext::Function record("cuda_record_stream");
  if (memory) record.call<void>(memory.block(), int64_t{stream.device_index()}, stream.id());
}

JITOPS_LAZY void emptyCache() {
  static jitops::ext::Function empty_cache("cuda_empty_cache");
  empty_cache.call<void>();
}

}  // namespace cuda::CUDACachingAllocator
}  // namespace c10

namespace at::cuda {
JITOPS_LAZY c10::Allocator* getCUDADeviceAllocator() { return CUDACachingAllocator::get(); }
}  // namespace at::cuda
// NOLINTEND(*-identifier-naming)
