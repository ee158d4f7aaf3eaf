// Mutates whole words and keeps brackets in pairs. Changes to single bytes mostly give a new name or a bracket that is
// never closed, and so rarely arrive at a declaration of an odd shape.
#include <algorithm>
#include <cctype>
#include <cstdint>
#include <random>

#include "core/text.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace {

constexpr std::string_view kWords =
    "a a F V 1 \"C\" ; ; , , = * & < > >> : :: . ... ~ () [] {} <<< >>> # ## \n __VA_ARGS__ __VA_OPT__ _Pragma defined "
    "__global__ __device__ __host__ __constant__ __shared__ auto class const constexpr decltype enum extern int "
    "namespace operator sizeof static struct template typedef typename unsigned using void volatile";

bool is_in_word(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_'; }

// Where each word or mark starts, and then the end.
std::vector<size_t> boundaries(std::string_view text) {
  std::vector<size_t> places;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] != ' ' && (at == 0 || !is_in_word(text[at]) || !is_in_word(text[at - 1]))) places.push_back(at);
  }
  places.push_back(text.size());
  return places;
}

std::string mutated(std::string text, std::mt19937& random) {
  static const std::vector<std::string_view> words = jitops::split(kWords, " ");
  const std::vector<size_t> places = boundaries(text);
  // Mostly a few words, and now and then many.
  const size_t first = random() % places.size();
  const size_t last = std::min(first + (random() % (random() % 4 == 0 ? 40 : 3)), places.size() - 1);
  const size_t at = places[first];
  const std::string run = text.substr(at, places[last] - at);
  const std::string word = jitops::concat(" ", words[random() % words.size()], " ");
  const std::string_view pair = std::string_view("()[]{}<>").substr(random() % 4 * 2, 2);
  switch (random() % 8) {
    case 0: return text.erase(at, run.size());
    case 1: return text.insert(places[random() % places.size()], run);
    case 2: return text.insert(at + run.size(), pair.substr(1)).insert(at, pair.substr(0, 1));
    case 3:  // The first and last tokens are where a look at a neighbour goes astray.
      return random() % 2 == 0 ? text.substr(at) : text.substr(0, at);
    case 4:
    case 5: return text.replace(at, run.size(), word);
    default: return text.insert(at, word);
  }
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
  std::mt19937 random(seed);
  if (random() % 4 == 0) return LLVMFuzzerMutate(data, size, max_size);
  const std::string text = mutated({data, data + size}, random).substr(0, max_size);
  std::ranges::copy(text, data);
  return text.size();
}
