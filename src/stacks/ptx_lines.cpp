#include "stacks/ptx_lines.h"

#include "base/demangle.h"
#include "base/strings.h"
#include "gpu/ptx/reader.h"

namespace igt {
namespace {

int64_t next_number(ptx::Tokens& tokens) { return ptx::number_in(tokens.next()).value_or(0); }

// It may be given as a folder and a name.
std::string path_in(ptx::Tokens& tokens) {
  std::string path;
  for (auto word = tokens.next(); word.size() > 1 && word[0] == '"'; word = tokens.next()) {
    if (word[1] == '/') path.clear();
    if (!path.empty()) path += '/';
    for (size_t i = 1; i + 1 < word.size(); ++i) path += word[i += word[i] == '\\' ? 1 : 0];
  }
  return path;
}

}  // namespace

PtxLines::PtxLines(std::string_view ptx) {
  using Position = std::array<int64_t, 3>;  // file, line and column
  const auto position_in = [](ptx::Tokens& tokens) {
    return Position{next_number(tokens), next_number(tokens), next_number(tokens)};
  };
  std::map<Position, uint64_t> latest;
  const char* counted_to = ptx.data();
  uint64_t line = 1;
  const auto line_at = [&](const char* at) {
    return line += static_cast<uint64_t>(std::count(std::exchange(counted_to, at), at, '\n'));
  };
  const auto on_statement = [&](const ptx::Declaration&, const ptx::StatementText& statement) {
    if (statement.word != ".loc") return;
    ptx::Tokens tokens(statement.rest);
    const Position own = position_in(tokens);
    Place place{own[0], own[1], {}, 0};
    for (auto word = tokens.next(); !word.empty(); word = tokens.next()) {
      if (word == "function_name") place.name_label = tokens.next();
      if (word == "inlined_at") place.caller = latest[position_in(tokens)];
    }
    places_[latest[own] = line_at(statement.word.data())] = place;
  };
  try {
    ptx::Reader reader(ptx);
    while (const auto each = reader.next(on_statement)) {
      ptx::Tokens tokens(each->rest);
      if (!each->body.empty()) places_.try_emplace(line_at(each->body.end()) + 1);
      if (each->word == ".section" && tokens.next() == ".debug_str") read_names(each->rest);
      if (each->word != ".file") continue;
      const int64_t number = next_number(tokens);
      files_[number] = path_in(tokens);
    }
  } catch (const DamageError&) {
    return;
  }
}

void PtxLines::read_names(std::string_view section) {
  ptx::Tokens tokens(section);
  std::string* name = nullptr;
  for (auto word = tokens.next(); !word.empty(); word = tokens.next()) {
    const auto byte = ptx::number_in(word);
    if (tokens.take(':')) name = &names_[std::string(word)];
    if (byte && *byte == 0) name = nullptr;
    if (byte && name != nullptr) *name += static_cast<char>(*byte);
  }
}

std::vector<SourceFrame> PtxLines::frames_at(const std::string& symbol, uint64_t ptx_line) const {
  constexpr size_t kDeepest = 64;
  std::vector<SourceFrame> frames;
  const auto after = places_.upper_bound(ptx_line);
  for (auto place = after != places_.begin() ? std::prev(after) : places_.end();
       place != places_.end() && place->second.line != 0 && frames.size() < kDeepest;
       place = places_.find(place->second.caller)) {
    const auto name = names_.find(place->second.name_label);
    const auto file = files_.find(place->second.file);
    frames.push_back({readable_name(name != names_.end() ? name->second : symbol),
                      file != files_.end() ? file->second : "",
                      static_cast<uint32_t>(place->second.line), "", 0});
  }
  if (frames.empty()) frames.push_back({readable_name(symbol), "", 0, "", 0});
  return frames;
}

}  // namespace igt
