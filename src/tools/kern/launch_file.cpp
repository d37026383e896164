#include "tools/kern/launch_file.h"

#include "analysis/kern/trace_launches.h"
#include "base/error.h"
#include "base/mapped_file.h"
#include "base/strings.h"
#include "cli/options/command_line.h"
#include "cli/options/spelling.h"
#include "cli/options/toml_file.h"
#include "tools/kern/launch_words.h"
#include "trace/import/import.h"

namespace igt {
namespace {

constexpr size_t kByteLimit = 1 << 20;
constexpr const char* kShape =
    "Write each launch as [[launch]], with kernel = \"NAME\" and block = [16, 16] below it.";

// An array becomes a list with commas.
std::string words_of(const toml::node& node, const std::string& place) {
  const auto* array = node.as_array();
  if (array == nullptr) return text_of(node, place);
  std::vector<std::string> words;
  for (const toml::node& each : *array) words.push_back(text_of(each, place));
  return join(words, ",");
}

void set(Launch& launch, const std::string& key, const std::string& words) {
  if (key == "kernel") {
    launch.kernel = trim(words);
  } else if (key == "grid" || key == "block" || key == "cluster") {
    (key == "grid"    ? launch.grid
     : key == "block" ? launch.block
                      : launch.cluster) = parse_dims(words);
  } else if (key == "dynamic_shared") {
    launch.dynamic_shared_bytes = parse_shared_bytes(words);
  } else if (key == "shared_opt_in") {
    launch.shared_opt_in = parse_choice(words, {"false", "true"}) == 1;
  } else if (key == "device") {
    launch.devices.clear();
    add_targets(words, launch.devices);
  } else {
    throw Error("it is not a key of a launch",
                "Did you mean " +
                    nearest(key, {"kernel", "grid", "block", "cluster", "dynamic_shared",
                                  "shared_opt_in", "device", "launch"}) +
                    "? " + kShape);
  }
}

Launch with_keys(Launch launch, const toml::table& table, const std::string& path, bool is_top) {
  for (const auto& [name, node] : table) {
    std::string key(name.str());
    if (is_top && key == "launch") continue;
    const std::string place = place_of(node, path) + ": " + key;
    std::replace(key.begin(), key.end(), '-', '_');
    const std::string words =
        node.is_table() || node.is_array_of_tables() ? "" : words_of(node, place);
    try {
      set(launch, key, words);
    } catch (const Error& error) {
      throw Error(place + ": " + error.what(), error.fix());
    }
  }
  return launch;
}

}  // namespace

std::vector<Launch> launches_in_toml(const std::string& text, const std::string& path) {
  const toml::table file =
      parse_toml(text, path, "Correct it. --launches takes a TOML file, or a trace of igt prof.");
  const Launch defaults = with_keys({}, file, path, true);
  const auto* list = file["launch"].as_array();
  if (list == nullptr || !list->is_array_of_tables())
    throw Error("'" + path + "' lists no launch", kShape);
  std::vector<Launch> launches;
  constexpr size_t kLongestSharedName = 4096;
  if (defaults.kernel.size() > kLongestSharedName)
    throw Error("'" + path + "' has a kernel of over 4096 characters at its top",
                "Use its short name.");
  for (const toml::node& node : *list) {
    Launch& launch = launches.emplace_back(with_keys(defaults, *node.as_table(), path, false));
    launch.place = place_of(node, path);
    if (launch.kernel.empty()) throw Error(launch.place + ": the launch names no kernel", kShape);
  }
  return launches;
}

std::vector<Launch> read_launches(const std::string& path, std::vector<std::string>& warnings) {
  if (!looks_like_a_trace(MappedFile(path).bytes().substr(0, 4096)) && extension(path) != ".igt") {
    return launches_in_toml(read_toml_text(path, "a file of launches", kByteLimit), path);
  }
  Trace trace = open_trace(path);
  auto launches = launches_in(trace, warnings);
  if (launches.empty())
    throw Error("'" + path + "' holds no launch" + (warnings.empty() ? "" : ", and is incomplete"),
                "'igt report' shows what it holds.");
  return launches;
}

}  // namespace igt
