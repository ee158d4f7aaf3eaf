#include "dispatch/record.hpp"

#include <algorithm>
#include <mutex>
#include <set>
#include <system_error>

#include "core/error.hpp"
#include "core/log.hpp"
#include "core/os/files.hpp"
#include "dispatch/planner.hpp"
#include "jit/hash.hpp"

namespace jitops {
namespace {

constexpr std::string_view kHeading = "jitops-record";
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// A full disk or a killed process can leave half a line. The next writer ends it with this.
constexpr std::string_view kTornMark = " # this line had no end";

// A record has the oldest format that can hold its lines, so that earlier releases read it if they can.
constexpr int kFormatOfCalls = 1;
constexpr int kFormatOfKernels = 2;

int alignment_of(const Tensor& tensor) {
  const uintptr_t bits = reinterpret_cast<uintptr_t>(tensor.data) | kVectorBytes;
  return static_cast<int>(bits & -bits);
}

// dtype[sizes][strides]@alignment
std::string format(const Tensor& tensor) {
  return concat(tensor.dtype, "[", join(tensor.shape(), ","), "][",
                join(std::span(tensor.strides).first(tensor.rank), ","), "]@", alignment_of(tensor));
}
std::string format(std::monostate /*absent*/) { return "none"; }
std::string format(bool flag) { return flag ? "true" : "false"; }
std::string format(int64_t whole) { return to_text(whole); }
std::string format(double real) { return to_text(real); }

template <class Item>
std::string format(const std::vector<Item>& list) {
  return join(list, ";", [](const Item& item) { return format(item); });
}

std::string format_value(const Value& value) {
  return std::visit([](const auto& held) { return format(held); }, value);
}

std::string format_call(const Operator& op, const Values& values) {
  std::string line = op.signature.name;
  for (size_t index = 0; index < op.signature.inputs.size(); ++index) {
    line += concat(" ", op.signature.inputs[index].name, "=", format_value(values[index]));
  }
  return line + "\n";
}

// Takes "1,2,3]" off the front, and returns how many numbers it held.
std::optional<int> take_numbers(std::string_view& text, std::array<int64_t, kMaxRank>& numbers) {
  int count = 0;
  for (const std::string_view word : split(take_until(text, ']'), ",")) {
    const std::optional<int64_t> number = parse_number<int64_t>(word);
    if (!number || count == kMaxRank) return std::nullopt;
    numbers[count++] = *number;
  }
  return count;
}

std::optional<Tensor> parse_tensor(std::string_view text) {
  Tensor tensor;
  const std::optional<Dtype> dtype = dtype_named(take_until(text, '['));
  const std::optional<int> rank = take_numbers(text, tensor.sizes);
  if (!dtype || !rank || !take_until(text, '[').empty()) return std::nullopt;
  if (take_numbers(text, tensor.strides) != rank || !take_until(text, '@').empty()) return std::nullopt;
  const std::optional<int> alignment = parse_number<int>(text);
  if (!alignment || *alignment <= 0) return std::nullopt;
  tensor.data = sample_address(*alignment);
  tensor.dtype = *dtype;
  tensor.rank = *rank;
  return tensor;
}

template <class Item>
std::optional<Value> parse_items(bool is_list, std::string_view text, std::optional<Item> (*parse)(std::string_view)) {
  if (!is_list) return parse(text);
  std::vector<Item> items;
  for (const std::string_view word : split(text, ";")) {
    const std::optional<Item> item = parse(word);
    if (!item) return std::nullopt;
    items.push_back(*item);
  }
  return items;
}

std::optional<Value> parse_value(const Parameter& parameter, std::string_view text) {
  if (text == "none") return Value();
  if (parameter.kind == Parameter::Kind::tensor) return parse_items(parameter.is_list, text, parse_tensor);
  if (parameter.kind == Parameter::Kind::integer) return parse_items(parameter.is_list, text, parse_number<int64_t>);
  if (parameter.kind == Parameter::Kind::real) return parse_items(parameter.is_list, text, parse_number<double>);
  if (lowercase(text) != "true" && lowercase(text) != "false") return std::nullopt;
  return lowercase(text) == "true";
}

bool is_users_name(std::string_view name) {
  if (name.ends_with("_backward")) name = name.substr(0, name.rfind('_'));
  return looks_like_hash(name.substr(name.rfind('_') + 1), kNameHashDigits);
}

// Arguments go by name, so that a later release may add more, with defaults.
RecordedCall parse_call(std::span<const std::string_view> words) {
  RecordedCall recorded{.op = &find_operator(words[0])};
  const Signature& signature = recorded.op->signature;
  for (std::string_view word : words.subspan(1)) {
    const std::string_view name = take_until(word, '=');
    const std::optional<size_t> index = signature.find_input(name);
    if (!index) fail(ErrorKind::value, signature.name, " has no argument named '", name, "'");
    const std::optional<Value> value = parse_value(signature.inputs[*index], word);
    if (!value) fail(ErrorKind::value, "cannot read '", word, "' as the ", signature.inputs[*index].kind, " ", name);
    recorded.call.values[*index] = *value;
  }
  std::ignore = recorded.op->describe_outputs(Arguments(signature, recorded.call.values));
  return recorded;
}

// Calls are of one kind if they differ only in sizes and run-time numbers that select the same kernels.
std::string kind_of(const Operator& op, const Values& values) {
  std::string kind = op.signature.name + join(plan(op, {values}), ";", [](const Variant& used) { return used.name(); });
  for (size_t index = 0; index < op.signature.inputs.size(); ++index) {
    const Parameter& parameter = op.signature.inputs[index];
    for (const Tensor& tensor : tensors_in(values[index])) {
      kind += concat(" ", tensor.dtype, tensor.is_dense(Layout::contiguous), tensor.is_dense(Layout::channels_last));
    }
    if (parameter.constant || parameter.kind == Parameter::Kind::boolean) {
      kind += concat(" ", format_value(values[index]));
    }
  }
  return kind;
}

struct Recorder {
  std::mutex mutex;
  std::set<std::string> kinds;
  std::set<std::string> undefined;
  std::set<std::string> kernel_lines;  // their hashes
  int format = 0;
  bool opened = false;
  bool failed = false;

  // Reading first also keeps a mistaken path from damaging some other file.
  void open(const std::string& path) {
    opened = true;
    if (os::read_file(path, 1).value_or("").empty()) return;
    Record record = read_record(path);
    format = record.format;
    for (const KernelLine& earlier : record.kernel_lines) kernel_lines.insert(hash_text(earlier.text));
    undefined = std::move(record.undefined);
    for (const RecordedCall& earlier : record.calls) kinds.insert(kind_of(*earlier.op, earlier.call.values));
  }

  void append(const std::string& path, int needed_format, const std::string& lines) {
    const std::string earlier = os::read_file(path).value_or("");
    const std::string ending = earlier.empty() || earlier.ends_with('\n') ? "" : concat(kTornMark, "\n");
    const std::string heading = needed_format > format ? concat(kHeading, " ", needed_format, "\n") : "";
    os::append_to_file(path, ending + heading + lines);
    format = std::max(format, needed_format);
  }
};

Recorder& the_recorder() {
  static Recorder& recorder = *new Recorder;
  return recorder;
}

template <class Use>
void with_recorder(const std::string& path, const Use& use) {
  Recorder& recorder = the_recorder();
  const os::Uninterrupted uninterrupted;
  const std::scoped_lock lock(recorder.mutex);
  if (recorder.failed) return;
  try {
    if (!recorder.opened) recorder.open(path);
    use(recorder);
  } catch (const std::runtime_error& error) {
    recorder.failed = true;
    warn("JITOPS_RECORD is not recording: ", error.what());
  }
}

int parse_heading(std::span<const std::string_view> words) {
  const int format = words.size() == 2 ? parse_number<int>(words[1]).value_or(0) : 0;
  if (format < kFormatOfCalls || format > kFormatOfKernels) {
    fail(ErrorKind::value, "this jitops reads records of version ", kFormatOfKernels, " or older; upgrade it");
  }
  return format;
}

struct TextLine {
  int number;
  std::vector<std::string_view> words;
  bool may_be_torn;
};

std::vector<TextLine> lines_in(std::string_view text) {
  std::vector<TextLine> lines;
  const auto add = [&](int number, std::string_view line, bool may_be_torn) {
    if (line.ends_with(kByteOrderMark)) line.remove_suffix(kByteOrderMark.size());
    std::vector<std::string_view> words = split(line, " \t");
    if (!words.empty()) lines.push_back({number, std::move(words), may_be_torn});
  };
  for (int number = 1; !text.empty(); ++number) {
    if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
    std::string_view whole = text.substr(0, text.find_first_of("\r\n"));
    const bool may_be_torn = whole.size() == text.size() || whole.ends_with(kTornMark);
    text.remove_prefix(std::min(text.size(), whole.size() + (text.substr(whole.size()).starts_with("\r\n") ? 2 : 1)));
    std::string_view line = take_until(whole, '#');
    // cat puts the next record's heading straight after a last line that has no end.
    if (const size_t joint = line.rfind(concat(kHeading, " ")); joint != std::string_view::npos) {
      add(number, line.substr(0, joint), true);
      line.remove_prefix(joint);
    }
    add(number, line, may_be_torn);
  }
  return lines;
}

void add_line(const TextLine& line, Record& record) {
  const std::vector<std::string_view>& words = line.words;
  // The heading may repeat: processes start at once, and people join records with cat.
  if (words[0] == kHeading) {
    record.format = std::max(record.format, parse_heading(words));
  } else if (record.format == 0) {
    fail(ErrorKind::value, "a record starts with '", kHeading, "' and its version");
  } else if (record.format >= kFormatOfKernels && words[0].starts_with('@')) {
    record.kernel_lines.push_back({line.number, join(words, " "), line.may_be_torn});
  } else if (is_users_name(words[0]) && look_up_operator(words[0]) == nullptr) {
    record.undefined.emplace(words[0]);
  } else {
    record.calls.push_back(parse_call(words));
  }
}

// Having no end does not excuse a whole heading, or a file that is no record at all.
bool is_excusable(const TextLine& line, const Record& record) {
  if (line.words.size() == 1 && kHeading.starts_with(line.words[0])) return line.may_be_torn;
  return line.may_be_torn && record.format > 0 && line.words[0] != kHeading;
}

}  // namespace

void refuse_line(const std::string& path, int number, bool may_be_torn, const std::string& problem) {
  if (!may_be_torn) fail(ErrorKind::value, path, ", line ", number, ": ", problem);
  warn(path, ", line ", number, ": skipping a line that was cut short (", problem, ")");
}

void record_call(const std::string& path, const Operator& op, const Values& values) {
  with_recorder(path, [&](Recorder& recorder) {
    if (recorder.undefined.contains(op.signature.name)) recorder.open(path);
    if (recorder.kinds.insert(kind_of(op, values)).second)
      recorder.append(path, kFormatOfCalls, format_call(op, values));
  });
}

void record_kernel_lines(const std::string& path, const std::vector<std::string>& lines) {
  with_recorder(path, [&](Recorder& recorder) {
    std::string added;
    for (const std::string& line : lines) {
      if (recorder.kernel_lines.insert(hash_text(line)).second) added += line + "\n";
    }
    if (!added.empty()) recorder.append(path, kFormatOfKernels, added);
  });
}

Record read_record(const std::string& path) {
  const std::optional<std::string> contents = os::read_file(path);
  if (!contents) fail(ErrorKind::value, "cannot read the record ", path);
  if (contents->starts_with("\xFF\xFE") || contents->starts_with("\xFE\xFF")) {
    fail(ErrorKind::value, path, " is in UTF-16; save it as UTF-8");
  }
  Record record;
  const std::vector<TextLine> lines = lines_in(*contents);
  if (lines.empty()) fail(ErrorKind::value, path, " is empty; run the program with JITOPS_RECORD set to fill it");
  for (const TextLine& line : lines) {
    try {
      add_line(line, record);
    } catch (const Error& error) {
      refuse_line(path, line.number, is_excusable(line, record), error.what());
    }
  }
  return record;
}

}  // namespace jitops
