// JITOPS_RECORD: a text file of a run's distinct kinds of call and kernels.
// docs/contributing/record-format.md has the format.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "dispatch/operator.hpp"

namespace jitops {

// Appends the call to the record, unless one of its kind is there. Trouble with the file is one warning.
void record_call(const std::string& path, const Operator& op, const Values& values);

// Likewise appends those that it lacks of these lines, which start with @. runtime/record gives them their meaning.
void record_kernel_lines(const std::string& path, const std::vector<std::string>& lines);

struct KernelLine {
  int number;
  std::string text;  // with one space between words
  bool may_be_torn;  // its writer did not end it
};

struct RecordedCall {
  const Operator* op;
  SampleCall call;
};

struct Record {
  int format = 0;  // the highest of its headings
  std::vector<RecordedCall> calls;
  std::set<std::string> undefined;  // users' operators that this process has not defined
  std::vector<KernelLine> kernel_lines;
};

// For a line that cannot be read: a warning if it may be torn, and otherwise a value error. Both name the line.
void refuse_line(const std::string& path, int number, bool may_be_torn, const std::string& problem);

// Throws a value error that names the file and the line.
Record read_record(const std::string& path);

}  // namespace jitops
