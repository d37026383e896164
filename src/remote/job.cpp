#include "remote/job.h"

#include <fcntl.h>
#include <fmt/core.h>

#include "base/error.h"
#include "base/strings.h"

namespace igt::remote {
namespace {

bool is_among(const std::string& name, std::initializer_list<const char*> names) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

// %h is the host that runs the program.
std::string with_host(const std::string& pattern, const std::string& host) {
  std::string name;
  for (size_t i = 0; i < pattern.size(); ++i) {
    const std::string pair = pattern.substr(i, 2);
    name += pair == "%h"   ? host.substr(host.rfind('@') + 1)
            : pair == "%%" ? pair
                           : pair.substr(0, 1);
    if (pair == "%h" || pair == "%%") ++i;
  }
  return name;
}

}  // namespace

Job::Job(const std::string& tool, const RemoteOptions& options,
         const std::vector<std::string>& command, const OutputOptions& output, bool saves_trace) {
  std::vector<std::string> words{tool}, paths;
  for (auto [name, value] : options.settings) {
    if (starts_with(name, "remote") || is_among(name, {"output", "target", "config"})) continue;
    if (is_among(name, {"rules", "baseline", "suppressions"})) {
      Fd file(open(value.c_str(), O_RDONLY | O_CLOEXEC));
      if (!file) throw errno_error("cannot read '" + value + "'");
      paths.push_back(value);
      inputs_.emplace_back(fmt::format("{}{}-{}", kInputs, inputs_.size(), file_name(value)),
                           std::move(file));
      value = kFolderMark + inputs_.back().first;
    }
    words.push_back(fmt::format("--{}={}", name, value));
  }
  for (const std::string& name : output.names) {
    const auto format = output.format_of(name);
    OutputFile file(expand_output_name(with_host(name, options.host), getpid()));
    file.refuse_any_of(paths, format ? Writes::kReport : Writes::kRecording);
    words.push_back(add_target(std::move(file), format));
    saves_trace &= format.has_value();
  }
  if (saves_trace) words.push_back(add_target(OutputFile::numbered("report", ".igt"), {}));
  if (!command.empty()) words.emplace_back("--");
  words.insert(words.end(), command.begin(), command.end());
  start_.name = options.folder;
  start_.number = options.patience_ns;
  for (const std::string& word : words) start_.data.append(word).push_back('\0');
}

std::string Job::add_target(OutputFile file, std::optional<Format> format) {
  const std::string suffix = extension(file.path());
  const std::string name =
      fmt::format("{}{}{}", kOutputs, targets_.size(), contains(suffix, "%") ? "" : suffix);
  targets_.emplace(name, Target{std::move(file), format});
  return fmt::format("--output={}{}", kFolderMark, name);
}

std::optional<Packet> Job::next_input() {
  if (input_ == inputs_.size()) return std::nullopt;
  const auto& [name, file] = inputs_[input_];
  Packet piece{Packet::kData, static_cast<int64_t>(input_offset_), name,
               read_at(file.get(), input_offset_, kPieceBytes)};
  input_offset_ += piece.data.size();
  if (piece.data.size() < kPieceBytes) ++input_, input_offset_ = 0;
  return piece;
}

// The other host chooses no name here. All that igt writes unasked is a flight recorder's dumps.
Job::Target& Job::target_of(const std::string& name) {
  if (const auto known = targets_.find(name); known != targets_.end()) return known->second;
  return targets_.emplace(name, Target{OutputFile::numbered("dump", ".igt"), {}}).first->second;
}

bool Job::take(const Packet& data) {
  int64_t& have = received_[data.name];
  if (data.number != have) throw Error("a part of '" + data.name + "' is missing");
  have += static_cast<int64_t>(data.data.size());
  if (data.name == kStandardOutput || data.name == kStandardError) {
    return write_all(data.name == kStandardOutput ? STDOUT_FILENO : STDERR_FILENO, data.data) ||
           errno != EPIPE || data.name == kStandardError;
  }
  if (data.name == kNoWork) return true;
  Target& target = target_of(data.name);
  if (!target.open) target.open = target.file.begin();
  if (!write_all(target.open.get(), data.data))
    throw errno_error("cannot write '" + target.file.path() + "'");
  return true;
}

std::vector<std::string> Job::finish() {
  std::vector<std::string> paths;
  for (auto& [name, target] : targets_) {
    if (!target.open) continue;
    if (received_.count(kNoWork) != 0 && target.file.replaces() &&
        !is_only_a_verdict(target.format)) {
      keep_earlier(target.file);
      continue;
    }
    target.file.commit();
    if (!target.format) paths.push_back(target.file.path());
  }
  return paths;
}

}  // namespace igt::remote
