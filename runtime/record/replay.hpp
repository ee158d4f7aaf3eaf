// Turns a record's lines about kernels back into variants, with neither the extension nor the loaded file at hand.
#pragma once

#include "dispatch/record.hpp"
#include "frontend/device_source.hpp"

namespace jitops::record {

struct Replay {
  std::vector<Variant> variants;
  std::set<std::string> declared_kernels;  // all in the sources, launched or not, without their namespaces
};

// Warns of files that have changed since they were recorded. Throws a value error that names the file and the line.
Replay replay(const std::string& path, const Record& record);

}  // namespace jitops::record
