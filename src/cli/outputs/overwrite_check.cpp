#include "cli/outputs/overwrite_check.h"

#include <fcntl.h>

#include <set>

#include "base/error.h"
#include "base/file.h"
#include "base/strings.h"
#include "format/chunk.h"
#include "trace/record_tables.h"

namespace igt {
namespace {

constexpr size_t kBytesLookedAt = 256 << 10;  // a database's list of tables takes many pages

enum class Content { kOther, kProgram, kProfile, kOwnTrace, kExport, kForeignTrace };

Content content_of_json(std::string_view start) {
  const std::string_view head = start.substr(0, 256);
  if (contains(head, kExportMark)) return Content::kExport;
  if (contains(head, "\"schema\"") && contains(head, "\"igt."))
    return contains(head, "\"igt.report/") ? Content::kProfile : Content::kOther;
  const bool is_trace = contains(start, "\"traceEvents\"") || contains(start, "\"ph\"") ||
                        contains(head, "\"rocprofiler-sdk-tool\"");
  return is_trace ? Content::kForeignTrace : Content::kOther;
}

Content content_of(const std::string& path) {
  const Fd file(is_regular_file(path) ? open(path.c_str(), O_RDONLY | O_CLOEXEC) : -1);
  if (!file) return Content::kOther;
  const std::string bytes = read_at(file.get(), 0, kBytesLookedAt);
  const std::string_view text = start_of_text(bytes);
  if (starts_with(bytes, kFileMagic)) return Content::kOwnTrace;
  if (starts_with(bytes, "\177ELF") || starts_with(bytes, "#!")) return Content::kProgram;
  if (starts_with(bytes, "\x1f\x8b")) return Content::kForeignTrace;
  if (starts_with(bytes, "SQLite format 3"))
    return contains(bytes, "CREATE TABLE tallies") ? Content::kExport : Content::kForeignTrace;
  if (starts_with(text, "table,name,start_ns,") || contains(bytes.substr(0, 32), kExportMark))
    return Content::kExport;
  return starts_with(text, "{") || starts_with(text, "[") ? content_of_json(text) : Content::kOther;
}

std::string without_digits(std::string name) {
  name.erase(std::remove_if(name.begin(), name.end(), [](char c) { return c >= '0' && c <= '9'; }),
             name.end());
  return name;
}

// Whether one pattern gives exactly this name and then the inputs. all.json is not of one family
// with node1.json and node2.json, though *.json gives those three.
bool is_first_of_a_glob(const std::string& path, const std::vector<std::string>& inputs) {
  const std::string own = file_name(path), first = file_name(inputs.front());
  const auto shared_start = [&](std::string start) {
    for (const std::string& input : inputs) {
      while (!starts_with(file_name(input), start)) start.pop_back();
    }
    return start;
  };
  if (lower_case(own) > lower_case(first) ||
      (inputs.size() > 1 && !starts_with(without_digits(own), without_digits(shared_start(first)))))
    return false;
  std::set<std::string> named{real_path(path)}, matched;
  for (const std::string& input : inputs) named.insert(real_path(input));
  for (const std::string& each : glob_in(parent_folder(path), "*" + extension(path))) {
    if (starts_with(file_name(each), shared_start(own))) matched.insert(real_path(each));
  }
  return named == matched;
}

// For a file of a kind that the command both reads and writes, only its name can tell.
bool is_named_like(const std::string& path, Writes writes, const std::vector<std::string>& inputs) {
  if (inputs.empty() || content_of(inputs.front()) != content_of(path)) return false;
  if (without_digits(path) == without_digits(inputs.front())) return true;
  // Nobody converts a single trace to the format that it has.
  return (inputs.size() > 1 || writes == Writes::kConversion) && is_first_of_a_glob(path, inputs);
}

// Null where it may be replaced.
const char* why_it_is_an_input(const std::string& path, Writes writes,
                               const std::vector<std::string>& inputs) {
  const Content content = content_of(path);
  if (content == Content::kProgram) return "is a program";
  if (content == Content::kOther || writes == Writes::kRecording) return nullptr;
  if (content == Content::kForeignTrace) return "is another tool's trace";
  if (content != Content::kProfile && writes == Writes::kReport) return "is a trace";
  return is_named_like(path, writes, inputs) ? "looks like one of the inputs" : nullptr;
}

}  // namespace

void refuse_to_overwrite_input(const std::string& path, Writes writes,
                               const std::vector<std::string>& inputs) {
  if (const char* reason = why_it_is_an_input(path, writes, inputs)) {
    throw Error("'" + path + "' " + reason + ", and the output would replace it",
                "If the name of the output is missing, put it after -o. To replace that file, "
                "remove it first.");
  }
}

}  // namespace igt
