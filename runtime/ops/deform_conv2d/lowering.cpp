// Deformable convolution as sampling and matrix products. With a row for each place of the output, in each group:
//
//   responses = columns * filters'          [rows, filters] from [rows, (tap, channel)]
//   grad_columns = grad_responses * filters
//   grad_filters = grad_responses' * columns
//
// Channels are innermost throughout, so that a sample is a few wide loads. To bound the workspace the rows come in
// chunks: some whole images, or a part of one. The weight has its taps innermost, so it is transposed, unless the
// forward pass has fewer rows than filters: that transposes the columns instead.

#include "ops/deform_conv2d/matrices.hpp"
#include "ops/deform_conv2d/problem.hpp"
#include "ops/shared/deformable_sampler.hpp"

namespace jitops::ops::deform_conv2d {
namespace {

using kernels::deformable::convolution;
using kernels::deformable::LowestPosition;

// A GPU needs large products to be busy. The CPU is better off with memory that it has touched already.
constexpr int64_t kGpuChunkBytes = int64_t{256} << 20;
constexpr int64_t kCpuChunkBytes = int64_t{16} << 20;

// The largest of the fewest equal parts that are at most `most`.
int64_t even_part(int64_t total, int64_t most) {
  return total == 0 ? 1 : ceil_div(total, ceil_div(total, std::max<int64_t>(most, 1)));
}

struct Chunk {
  int64_t first_image;
  int64_t images;
  Places places;

  [[nodiscard]] int64_t rows() const { return images * places.count; }
  [[nodiscard]] bool starts_images() const { return places.first == 0; }
  [[nodiscard]] Tensor of(const Tensor& batch) const { return sliced(batch, 0, first_image, images); }
};

// What both directions need.
class Lowering : protected ConvolutionShape {
 protected:
  Lowering(const Call& call, const Tensor* direction)
      : ConvolutionShape(call.arguments),
        call_(call),
        direction_(direction),
        input_(call.arguments.tensor("input")),
        weight_(call.arguments.tensor("weight")) {
    const int64_t limit = call.backend.is_cpu() ? kCpuChunkBytes : kGpuChunkBytes;
    const int64_t element = info(input_.dtype).bytes;
    const int64_t row_bytes = ((channels * taps) + filters) * element;
    const int64_t map_bytes = channels * pixels() * (element + info(widened(input_.dtype)).bytes);
    chunk_places_ = even_part(places, limit / row_bytes);
    chunk_images_ = chunk_places_ < places ? 1 : even_part(images, limit / ((places * row_bytes) + map_bytes));
  }

  [[nodiscard]] int64_t pixels() const { return int64_t{rows.size} * columns.size; }
  [[nodiscard]] int64_t depth() const { return channels / groups * taps; }
  [[nodiscard]] int64_t most_rows() const { return chunk_images_ * chunk_places_; }

  template <class Visit>
  void for_each_chunk(const Visit& visit) const {
    for (int64_t image = 0; image < images; image += chunk_images_) {
      for (int64_t place = 0; place < places; place += chunk_places_) {
        visit(Chunk{image, std::min(chunk_images_, images - image), {place, std::min(chunk_places_, places - place)}});
      }
    }
  }

  // Dense. Until allocate() it has no memory.
  [[nodiscard]] Tensor shaped(Dtype dtype, std::initializer_list<int64_t> sizes, void* data = nullptr) const {
    return dense_tensor(input_.device, dtype, sizes, data);
  }

  [[nodiscard]] Tensor reshaped(const Tensor& dense, std::initializer_list<int64_t> sizes) const {
    return shaped(dense.dtype, sizes, dense.data);
  }

  // Each starts a cache line if the workspace does.
  template <class... Tensors>
  void allocate(Tensors&... tensors) const {
    auto next = call_.workspaces(static_cast<size_t>(next_multiple(tensors.bytes(), kLineBytes))...);
    size_t index = 0;
    ((tensors.data = next[index++]), ...);
  }

  // The weight's layout as a matrix: a row for each (filter, tap).
  [[nodiscard]] Tensor by_taps(const Tensor& bank) const {
    return reshaped(bank, {1, filters * taps, channels / groups});
  }

  [[nodiscard]] Tensor room_for_map(bool needed) const {
    const bool copies = needed && !input_.is_dense(Layout::channels_last);
    return shaped(input_.dtype, {copies ? chunk_images_ : 0, pixels(), channels});
  }

  [[nodiscard]] Tensor as_map(const Tensor& room, const Chunk& chunk) const {
    return reshaped(room, {chunk.images, pixels(), offset_groups, head_channels()});
  }

  [[nodiscard]] Tensor as_matrix(const Tensor& room, const Chunk& chunk) const {
    return reshaped(room, {1, chunk.images * pixels(), channels});
  }

  // The chunk's images with channels innermost. Chunks must come in order.
  [[nodiscard]] Tensor load_map(const Tensor& room, const Chunk& chunk) const {
    if (input_.is_dense(Layout::channels_last)) return as_map(chunk.of(input_), chunk);
    if (chunk.starts_images()) planes_to_matrix(call_, chunk.of(input_), {0, pixels()}, as_matrix(room, chunk));
    return as_map(room, chunk);
  }

  [[nodiscard]] DeformableSampler<convolution> sampler(const Tensor& matrix, const Chunk& chunk) const {
    Tensor vectors = reshaped(matrix, {chunk.images, chunk.places.count, taps, groups, channels / groups});
    vectors.strides = {chunk.places.count * depth(), depth(), channels / groups, matrix.strides[0], 1};
    const Tensor* mask = call_.arguments.optional_tensor("mask");
    const Tensor scales = mask != nullptr ? chunk.of(*mask) : Tensor{};  // with no data, it counts as absent
    return {.call = call_,
            .points = points(chunk.of(call_.arguments.tensor("offset")), &scales, chunk.places.first),
            .vectors = vectors,
            .samples = taps,
            .nearby = taps,
            .direction = any_float_view_of<4>(direction_ != nullptr ? chunk.of(*direction_) : Tensor{})};
  }

  const Call& call_;
  const Tensor* direction_;
  const Tensor& input_;
  const Tensor& weight_;
  int64_t chunk_images_;
  int64_t chunk_places_;
};

class Forward : Lowering {
 public:
  Forward(const Call& call, const Tensor* direction) : Lowering(call, direction) {}

  void run() const {
    Tensor bank = shaped(input_.dtype, {groups, filters / groups, depth()}, weight_.data);
    Tensor map = room_for_map(true);
    Tensor all_columns = shaped(input_.dtype, {groups, most_rows(), depth()});
    Tensor all_responses = shaped(input_.dtype, {groups, most_rows(), filters / groups});
    Tensor turned = all_columns;
    const bool keeps_weight =
        weight_.dtype == input_.dtype && weight_.is_dense(Layout::contiguous) && images * places < filters / groups;
    allocate(keeps_weight ? turned : bank, map, all_columns, all_responses);
    if (!keeps_weight) planes_to_matrix(call_, weight_, {0, taps}, by_taps(bank));
    for_each_chunk([&](const Chunk& chunk) {
      Tensor sampled = reshaped(all_columns, {groups, chunk.rows(), depth()});
      sampler(sampled, chunk).gather(load_map(map, chunk));
      if (keeps_weight) sampled = in_weight_order(sampled, turned);
      const Tensor responses = reshaped(all_responses, {groups, chunk.rows(), filters / groups});
      multiply(call_, sampled, transposed(bank), responses);
      matrix_to_planes(call_, responses, chunk.of(call_.outputs[0]), chunk.places,
                       direction_ == nullptr ? call_.arguments.optional_tensor("bias") : nullptr);
    });
  }

 private:
  // Copies the columns from (tap, channel) order to (channel, tap).
  [[nodiscard]] Tensor in_weight_order(const Tensor& sampled, const Tensor& room) const {
    const int64_t count = sampled.sizes[1];
    matrix_to_planes(call_, reshaped(sampled, {groups, count * taps, channels / groups}),
                     reshaped(room, {count, channels, 1, taps}), {0, taps});
    Tensor turned = reshaped(room, {groups, count, depth()});
    turned.strides = {depth(), groups * depth(), 1};
    return turned;
  }
};

class Backward : Lowering {
 public:
  Backward(const Call& call, const Tensor* direction) : Lowering(call, direction) {
    const Dtype narrow = input_.dtype;
    const Dtype wide = widened(narrow);
    const int64_t pieces = most_pieces(most_rows());
    const int64_t padded_rows = most_rows() + pieces;
    adds_banks_ = wants_weight_ && (pieces > 1 || most_rows() != images * places);
    const auto groups_if = [&](bool needed) { return needed ? groups : 0; };
    bank_ = shaped(narrow, {groups_if(wants_samples()), filters / groups, depth()});
    map_ = room_for_map(reads_map());
    columns_ = shaped(narrow, {groups_if(wants_samples() || wants_weight_), padded_rows, depth()});
    responses_ = shaped(narrow, {groups, padded_rows, filters / groups});
    map_sums_ = shaped(wide, {wants_input_ ? chunk_images_ : 0, pixels(), channels});
    partial_banks_ = shaped(narrow, {groups_if(wants_weight_), pieces, filters / groups * depth()});
    bank_sums_ = shaped(wide, {groups_if(adds_banks_), 1, filters / groups * depth()});
    bias_sums_ = shaped(wide, {groups_if(wants_bias_), 1, filters / groups});
    scratch_ = shaped(wide, {std::max(scratch_rows(pieces) * bank_sums_.elements(),
                                      scratch_rows(most_rows()) * bias_sums_.elements())});
    allocate(bank_, map_, columns_, responses_, map_sums_, partial_banks_, bank_sums_, bias_sums_, scratch_);
  }

  void run() const {
    if (wants_samples()) planes_to_matrix(call_, weight_, {0, taps}, by_taps(bank_));
    call_.backend.zero(bank_sums_.data, bank_sums_.bytes());
    call_.backend.zero(bias_sums_.data, bias_sums_.bytes());
    for_each_chunk([&](const Chunk& chunk) { differentiate(chunk); });
    const Tensor& grad_bank = adds_banks_ ? bank_sums_ : partial_banks_;
    if (wants_weight_) matrix_to_planes(call_, by_taps(grad_bank), call_.outputs[2], {0, taps});
    if (wants_bias_) {
      Tensor grad_bias = reshaped(call_.outputs[3], {1, filters, 1, 1});
      grad_bias.strides[1] = call_.outputs[3].strides[0];
      matrix_to_planes(call_, bias_sums_, grad_bias, {0, 1});
    }
  }

 private:
  [[nodiscard]] bool wants_points() const { return wants_offset_ || wants_mask_; }
  [[nodiscard]] bool wants_samples() const { return wants_input_ || wants_points(); }
  [[nodiscard]] bool reads_map() const { return wants_weight_ || wants_points(); }

  // The filters' gradient is a small matrix summed over very many rows, which would leave most of a GPU idle. So
  // the rows are cut into pieces that are multiplied as a batch, until there are two tiles for each SM.
  [[nodiscard]] int64_t most_pieces(int64_t count) const {
    constexpr int64_t kTileSide = 128;
    constexpr int64_t kShortestPiece = 256;
    const int64_t wanted = call_.backend.is_cpu() ? 256 : 2 * call_.backend.processors();
    const int64_t tiles = groups * ceil_div(filters / groups, kTileSide) * ceil_div(depth(), kTileSide);
    return wants_weight_ ? std::max<int64_t>(std::min(wanted / tiles, count / kShortestPiece), 1) : 1;
  }

  // A few pieces less are worth it if they divide the rows, since padding takes two launches to clear.
  [[nodiscard]] int64_t pieces_of(int64_t count) const {
    const int64_t most = most_pieces(count);
    for (int64_t pieces = most; 8 * pieces >= 7 * most; --pieces) {
      if (count % pieces == 0) return pieces;
    }
    return most;
  }

  void differentiate(const Chunk& chunk) const {
    const int64_t pieces = pieces_of(chunk.rows());
    const int64_t padded_rows = next_multiple(chunk.rows(), pieces);
    const Tensor padded_columns = reshaped(columns_, {groups, padded_rows, depth()});
    const Tensor padded_responses = reshaped(responses_, {groups, padded_rows, filters / groups});
    const Tensor responses = sliced(padded_responses, 1, 0, chunk.rows());
    const Tensor map = reads_map() ? load_map(map_, chunk) : Tensor{};
    auto taps_sampler = sampler(padded_columns, chunk);

    planes_to_matrix(call_, chunk.of(call_.arguments.tensor("grad_output")), chunk.places, responses);
    if (wants_bias_ && direction_ == nullptr) add_rows(call_, responses, bias_sums_, scratch_.data);
    if (wants_weight_) {
      taps_sampler.gather(map);
      add_to_bank(padded_responses, padded_columns, chunk.rows(), pieces);
    }
    if (wants_samples()) multiply(call_, responses, bank_, sliced(padded_columns, 1, 0, chunk.rows()));
    if (wants_offset_) taps_sampler.points.grad_positions = any_float_view_of<4>(chunk.of(call_.outputs[1]));
    if (wants_mask_) taps_sampler.points.grad_scales = any_float_view_of<4>(chunk.of(call_.outputs[4]));
    taps_sampler.points.lowest = LowestPosition::of(call_.arguments.flag("strict_bounds"));
    const Tensor* points_map = wants_points() ? &map : nullptr;
    if (wants_input_) return add_to_input(taps_sampler, points_map, chunk);
    taps_sampler.differentiate(points_map, nullptr);
  }

  void add_to_bank(const Tensor& responses, const Tensor& sampled, int64_t filled, int64_t pieces) const {
    const auto cut = [&](const Tensor& matrix) {
      clear(call_, sliced(matrix, 1, filled, matrix.sizes[1] - filled));
      return reshaped(matrix, {groups * pieces, matrix.sizes[1] / pieces, matrix.sizes[2]});
    };
    multiply(call_, transposed(cut(responses)), cut(sampled),
             reshaped(partial_banks_, {groups * pieces, filters / groups, depth()}));
    if (!adds_banks_) return;
    add_rows(call_, reshaped(partial_banks_, {groups, pieces, bank_sums_.sizes[2]}), bank_sums_, scratch_.data);
  }

  void add_to_input(const DeformableSampler<convolution>& taps_sampler, const Tensor* map, const Chunk& chunk) const {
    const Tensor sums = as_matrix(map_sums_, chunk);
    if (chunk.starts_images()) call_.backend.zero(sums.data, sums.bytes());
    const Tensor map_sums = as_map(map_sums_, chunk);
    taps_sampler.differentiate(map, &map_sums);
    if (chunk.places.first + chunk.places.count < places) return;
    matrix_to_planes(call_, sums, chunk.of(call_.outputs[0]), {0, pixels()});
  }

  bool wants_input_ = call_.arguments.flag("want_grad_input");
  bool wants_offset_ = call_.arguments.flag("want_grad_offset");
  bool wants_weight_ = call_.arguments.flag("want_grad_weight");
  bool wants_bias_ = call_.arguments.flag("want_grad_bias");
  bool wants_mask_ = call_.arguments.flag("want_grad_mask");
  bool adds_banks_;  // or else one product gives all of the weight's gradient
  Tensor bank_;      // of filters, as [group, filter, (tap, channel)]
  Tensor map_;
  Tensor columns_;    // the samples, and then their gradient
  Tensor responses_;  // their gradient
  Tensor map_sums_;
  Tensor partial_banks_;
  Tensor bank_sums_;
  Tensor bias_sums_;
  Tensor scratch_;
};

}  // namespace

void run_lowered_forward(const Call& call, const Tensor* direction) { Forward(call, direction).run(); }
void run_lowered_backward(const Call& call, const Tensor* direction) { Backward(call, direction).run(); }

}  // namespace jitops::ops::deform_conv2d
