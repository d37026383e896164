#include "tools/prof/debug/input.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/strings.h"

namespace igt::debug {
namespace {

constexpr size_t kLongestLine = 1 << 16;
constexpr const char* kOption = "-e";

std::string place_of(const std::string& name, int64_t line) {
  return name == kOption ? name : name + ":" + std::to_string(line);
}

Fd take_standard_input() {
  Fd file(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0));
  const Fd nothing(open("/dev/null", O_RDONLY | O_CLOEXEC));
  if (nothing) dup2(nothing.get(), STDIN_FILENO);
  return file;
}

}  // namespace

Input::Input(const std::vector<std::string>& commands, const std::vector<std::string>& scripts,
             bool prompts) {
  for (const auto& command : commands) add_whole(kOption, command);
  for (const auto& path : scripts) add_script(path);
  if (!prompts) return;
  editor_ = LineEditor::open(kPrompt);
  if (!editor_) {
    throw Error("there is no terminal to take commands from",
                "Give them with -e COMMAND or -x FILE. '-x -' reads them from standard input.");
  }
}

void Input::add_whole(const std::string& name, const std::string& text) {
  int64_t number = 0;
  for (const auto& line : split(text, '\n')) {
    try {
      ++number;
      parse_command(line);
    } catch (const Error& error) {
      throw Error(place_of(name, number) + ": " + error.what(), error.fix());
    }
  }
  sources_.push_back({name, Fd(), text});
}

void Input::add_script(const std::string& path) {
  const std::string name = path == "-" ? "standard input" : path;
  Fd file = path == "-" ? take_standard_input() : Fd(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat info{};
  const bool is_open = file && fstat(file.get(), &info) == 0;
  if (is_open && !S_ISREG(info.st_mode) && !S_ISDIR(info.st_mode)) {
    sources_.push_back({name, std::move(file)});  // a pipe is followed as it is written
    return;
  }
  const auto text = is_open ? read_to_end(file.get()) : std::nullopt;
  if (!text) throw errno_error("cannot read '" + name + "'", "Give -x a file of commands.");
  add_whole(name, *text);
}

bool Input::has_known_line() const {
  for (const Source& source : sources_) {
    if (source.file || !source.text.empty()) return !source.file;
  }
  return false;
}

void Input::add_to(std::vector<pollfd>& watched) const {
  if (!is_over())
    watched.push_back(
        {sources_.empty() ? editor_->terminal() : sources_.front().file.get(), POLLIN, 0});
}

std::optional<Input::Line> Input::next() {
  while (!sources_.empty()) {
    Source& source = sources_.front();
    const size_t end = source.text.find('\n');
    if (end != std::string::npos || source.text.size() > kLongestLine ||
        (!source.file && !source.text.empty())) {
      Line line{source.text.substr(0, end), place_of(source.name, ++source.lines)};
      source.text.erase(0, line.text.size() + 1);
      return line;
    }
    if (!source.file) {
      sources_.pop_front();
      continue;
    }
    pollfd ready{source.file.get(), POLLIN, 0};
    if (poll(&ready, 1, 0) <= 0) break;
    std::array<char, 4096> piece{};
    const ssize_t got = read(ready.fd, piece.data(), piece.size());
    if (got < 0 && (errno == EINTR || errno == EAGAIN)) break;
    if (got > 0) source.text.append(piece.data(), static_cast<size_t>(got));
    if (got <= 0) source.file.reset();
  }
  auto typed = editor() != nullptr ? editor_->take_line() : std::nullopt;
  return typed ? std::optional(Line{std::move(*typed), ""}) : std::nullopt;
}

}  // namespace igt::debug
