#include "collect/shim/kept.h"

#include <climits>
#include <cstdlib>
#include <cstring>

#include "format/requests.h"
#include "format/session_address.h"
#include "format/session_variables.h"

namespace igt::shim {
namespace {

using Text = std::string_view;

// These are read before the shim can answer for them, so they must be in the environment itself.
constexpr std::array<Text, 3> kCarried{"LD_PRELOAD", "ASAN_OPTIONS", kKeptVariable};

// It has a mark for each of kCarried.
constexpr Text kMarksVariable = "IGT_SESSION_RESTORED";
constexpr char kUntouched = '-', kCreated = 'c', kExtended = 'e';

// A copy, since setproctitle overwrites the environment.
const char* saved = nullptr;

Text text_of(const char* value) { return value != nullptr ? value : ""; }
Text all_kept() { return text_of(saved != nullptr ? saved : value_in(environ, kKeptVariable)); }
bool starts(Text text, Text start) { return text.rfind(start, 0) == 0; }

// substr can throw, which would bring in the C++ runtime.
Text first_of(Text text, size_t count) {
  text.remove_suffix(text.size() - std::min(count, text.size()));
  return text;
}

bool sets(const char* variable, Text name) {
  return std::strncmp(variable, name.data(), name.size()) == 0 && variable[name.size()] == '=';
}

struct Kept {
  Text value;  // with no data where igt did not set it
  bool is_list = false;
};

Kept kept(Text name) {
  Text rest = all_kept();
  if (name == kKeptVariable) return {rest.empty() ? Text() : rest};
  for (size_t end = 0; (end = rest.find(kKeptSeparator)) != Text::npos;
       rest.remove_prefix(end + 1)) {
    Text entry = first_of(rest, end);
    if (!starts(entry, name)) continue;
    entry.remove_prefix(name.size());
    const bool is_list = starts(entry, "+=");
    if (!is_list && !starts(entry, "=")) continue;
    entry.remove_prefix(is_list ? 2 : 1);
    return {entry, is_list};
  }
  return {};
}

// Returns the place after the terminator.
char* write_joined(char* out, std::initializer_list<Text> parts) {
  for (const Text part : parts) out = std::copy(part.begin(), part.end(), out);
  *out = '\0';
  return out + 1;
}

Text separator_after(Text list) { return list.empty() ? "" : ":"; }

size_t count_of(char* const* variables) {
  size_t count = 0;
  while (variables != nullptr && variables[count] != nullptr) ++count;
  return count;
}

// The last, as the dynamic loader takes it. The closing null where there is none.
template <class Entry>
Entry* place_of(Entry* variables, Text name) {
  const size_t count = count_of(variables);
  for (size_t i = count; i-- > 0;) {
    if (sets(variables[i], name)) return variables + i;
  }
  return variables + count;
}

// Not unsetenv, which a shell replaces with one that does not work before main.
void remove_at(char** place) {
  for (; *place != nullptr; ++place) place[0] = place[1];
}

// A program with no shim may have come between, so only what is still igt's is taken out. The texts
// stay as they are, for AddressSanitizer reads them from /proc.
void hide(Text name, char mark) {
  char** place = place_of(environ, name);
  if (mark == kUntouched || *place == nullptr) return;
  const Text variable = *place, entry = kept(name).value;
  const size_t at = variable.rfind(entry);
  if (entry.empty() || at == Text::npos || at + entry.size() != variable.size()) return;
  const bool is_alone = at == name.size() + 1;
  if (is_alone && mark == kCreated) return remove_at(place);
  if (char* shorter = strndup(*place, is_alone ? at : at - 1)) *place = shorter;
}

}  // namespace

char* value_in(char* const* variables, Text name) {
  char* const* place = variables != nullptr ? place_of(variables, name) : nullptr;
  return place != nullptr && *place != nullptr ? *place + name.size() + 1 : nullptr;
}

Text session() { return kept(kSessionVariable).value; }

void keep_variables() {
  const char* all = value_in(environ, kKeptVariable);
  if (saved != nullptr || all == nullptr) return;
  saved = strdup(all);
  const Text marks = text_of(value_in(environ, kMarksVariable));
  if (marks.size() != kCarried.size()) return;
  remove_at(place_of(environ, kMarksVariable));
  for (size_t i = 0; i < kCarried.size(); ++i) hide(kCarried[i], marks[i]);
}

char* value_for(const char* name, char* actual) {
  const Kept own = kept(name);
  const Text value = text_of(actual);
  const bool is_carried = std::find(kCarried.begin(), kCarried.end(), name) != kCarried.end();
  if (own.value.empty() || is_carried) return actual;
  if (own.is_list ? value.find(own.value) != Text::npos : value == own.value) return actual;
  // The program's own choice stands, as where it runs another profiler.
  if (!own.is_list && !value.empty() && !starts(name, kSessionVariable)) {
    if (Text(name) == traits_of(Api::kCuda).injection_variable)
      tell_recorder(session(), RequestKind::kTaken, program_invocation_short_name);
    return actual;
  }
  // A new text each time, since the OpenCL loader cuts its list up in place.
  const Text list = own.is_list ? value : "";
  auto* answer = static_cast<char*>(std::malloc(list.size() + own.value.size() + 2));
  if (answer == nullptr) return actual;
  write_joined(answer, {list, separator_after(list), own.value});
  return answer;
}

Restoration::Restoration(char* const* variables) : variables_(variables) {
  const Text theirs = text_of(value_in(variables, kKeptVariable));
  if (all_kept().empty() || (!theirs.empty() && theirs != all_kept())) return;  // another igt's
  for (size_t i = 0; i < kCarried.size(); ++i) {
    const char* value = value_in(variables, kCarried[i]);
    if (text_of(value).find(kept(kCarried[i]).value) == Text::npos)
      marks_[i] = value == nullptr ? kCreated : kExtended;
  }
}

bool Restoration::can_read_libraries() const {
  const Text list = kept(kCarried[0]).value;
  std::array<char, PATH_MAX> first;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  write_joined(first.data(), {first_of(list, std::min(list.find(':'), first.size() - 1))});
  return access(first.data(), R_OK) == 0;
}

size_t Restoration::bytes() const {
  size_t bytes = (count_of(variables_) + kCarried.size() + 2) * sizeof(char*) +
                 kMarksVariable.size() + marks_.size() + 2;
  for (const Text name : kCarried)
    bytes += name.size() + text_of(value_in(variables_, name)).size() + kept(name).value.size() + 3;
  return bytes;
}

char** Restoration::write(void* buffer) const {
  const size_t count = count_of(variables_), room = count + kCarried.size() + 2;
  auto** restored = static_cast<char**>(buffer);
  std::fill(std::copy_n(variables_, count, restored), restored + room, nullptr);
  auto* texts = reinterpret_cast<char*>(restored + room);
  const auto set = [&](Text name, Text list, Text entry) {
    char** place = place_of(restored, name);
    *place = texts;
    texts = write_joined(texts, {name, "=", list, separator_after(list), entry});
  };
  auto marks = marks_;
  for (size_t i = 0; i < kCarried.size(); ++i) {
    const Text name = kCarried[i];
    if (marks[i] != 0) set(name, text_of(value_in(variables_, name)), kept(name).value);
    if (marks[i] == 0) marks[i] = kUntouched;
  }
  set(kMarksVariable, "", {marks.data(), marks.size()});
  return restored;
}

}  // namespace igt::shim
