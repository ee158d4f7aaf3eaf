// The host's loops for mmcv_peers.py.
#include <cstdint>
#include <vector>

#include "box_iou_rotated_utils.hpp"

// mmcv's own loop also indexes three tensors for each pair, so this one is faster.
extern "C" void all_pairs(const float* first, int64_t rows, const float* second, int64_t columns, float* output) {
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t column = 0; column < columns; ++column) {
      *output++ = single_box_iou_rotated<float>(first + (5 * row), second + (5 * column), 0);
    }
  }
}

// A box's row of the mask has a bit for each box that it suppresses. Returns how many are kept.
extern "C" int64_t sweep(const uint64_t* mask, int64_t boxes, int64_t words, int64_t* keep) {
  std::vector<uint64_t> suppressed(words);
  int64_t kept = 0;
  for (int64_t box = 0; box < boxes; ++box) {
    if (((suppressed[box / 64] >> (box % 64)) & 1) != 0) continue;
    keep[kept++] = box;
    for (int64_t word = box / 64; word < words; ++word) suppressed[word] |= mask[(box * words) + word];
  }
  return kept;
}
