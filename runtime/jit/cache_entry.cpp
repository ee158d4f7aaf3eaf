#include "jit/cache_entry.hpp"

#include "core/text.hpp"
#include "jit/hash.hpp"

namespace jitops {
namespace {

// Takes the line `key value` off the front; anything else gives an empty value.
std::string take_field(std::string_view& bytes, std::string_view key) {
  std::string_view line = take_until(bytes, '\n');
  return take_until(line, ' ') == key ? std::string(line) : std::string();
}

}  // namespace

std::string CacheEntry::file_name() const {
  std::string_view version = compiler;
  const std::string_view name = take_until(version, ' ');
  return concat(target, ".", name, take_until(version, '.'), kEntrySuffix);
}

std::string CacheEntry::encode() const {
  const std::string checked = concat("identity ", identity, "\nkernel ", kernel, "\ntarget ", target, "\ncompiler ",
                                     compiler, "\nprebuilt ", prebuilt, "\nsymbol ", symbol, "\nparameters ",
                                     join(parameters, " "), "\nlength ", image.size(), "\n", image);
  return concat("jitops-cache ", kCacheFormat, "\nchecksum ", hash_text(checked), "\n", checked);
}

std::optional<CacheEntry> CacheEntry::decode(std::string_view bytes) {
  if (take_field(bytes, "jitops-cache") != to_text(kCacheFormat)) return std::nullopt;
  const std::string checksum = take_field(bytes, "checksum");
  if (checksum != hash_text(bytes)) return std::nullopt;
  CacheEntry entry{
      .identity = take_field(bytes, "identity"),
      .kernel = take_field(bytes, "kernel"),
      .target = take_field(bytes, "target"),
      .compiler = take_field(bytes, "compiler"),
      .prebuilt = take_field(bytes, "prebuilt") == "1",
      .symbol = take_field(bytes, "symbol"),
  };
  const std::string parameters = take_field(bytes, "parameters");
  for (const std::string_view code : split(parameters, " ")) {
    entry.parameters.push_back(parse_number<uint32_t>(code).value_or(0));
  }
  const std::string length = take_field(bytes, "length");
  if (length != to_text(bytes.size())) return std::nullopt;
  entry.image = bytes;
  return entry;
}

}  // namespace jitops
