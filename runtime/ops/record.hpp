// JITOPS_RECORD: a text file of a run's distinct kinds of call. docs/deployment.md has the format.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "ops/operator.hpp"

namespace jitops {

// Appends the call to the record, unless one of its kind is there. Trouble with the file is one warning.
void record_call(const std::string& path, const Operator& op, const Values& values);

struct RecordedCall {
  const Operator* op;
  SampleCall call;
};

struct Record {
  std::vector<RecordedCall> calls;
  std::set<std::string> undefined;  // users' operators that this process has not defined
};

// Throws a value error that names the file and the line.
Record read_record(const std::string& path);

}  // namespace jitops
