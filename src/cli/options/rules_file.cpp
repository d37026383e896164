#include "cli/options/rules_file.h"

#include <fmt/core.h>

#include "cli/options/toml_file.h"

namespace igt {
namespace {

constexpr size_t kByteLimit = 1 << 20;
constexpr const char* kShape =
    "Write [[rule]] with name, sql, message and perhaps fix below it, or [[section]] with title "
    "and sql.";

UserRule rule_in(const toml::table& table, const std::string& path, bool is_section) {
  UserRule rule;
  rule.place = place_of(table, path);
  rule.is_section = is_section;
  std::map<std::string, std::string*> keys{{is_section ? "title" : "name", &rule.name},
                                           {"sql", &rule.sql}};
  if (!is_section) keys.insert({{"message", &rule.message}, {"fix", &rule.fix}});
  for (const auto& [name, node] : table) {
    const std::string key(name.str()), place = place_of(node, path);
    if (keys.count(key) == 0)
      throw Error(fmt::format("{}: '{}' is not one of its keys", place, key), kShape);
    *keys[key] = text_of(node, place);
  }
  for (const auto& [key, text] : keys) {
    if (text->empty() && key != "fix") throw Error(rule.place + ": it has no " + key, kShape);
  }
  return rule;
}

void read_rules(const std::string& path, UserRules& rules) {
  const toml::table file =
      parse_toml(read_toml_text(path, "a file of rules", kByteLimit), path, kShape);
  if (file.empty()) throw Error("'" + path + "' has no rule and no section", kShape);
  for (const auto& [key, node] : file) {
    if ((key != "rule" && key != "section") || !node.is_array_of_tables()) {
      throw Error(place_of(node, path) + ": '" + std::string(key.str()) +
                      "' is not [[rule]] or [[section]]",
                  kShape);
    }
    for (const toml::node& each : *node.as_array())
      rules.add(rule_in(*each.as_table(), path, key == "section"));
  }
}

}  // namespace

void add_rules_option(CommandLine& line, UserRules& rules) {
  line.option("--rules", "FILE", "Add the rules and sections of a TOML file of SQL",
              [&](const std::string& path) { read_rules(path, rules); });
}

}  // namespace igt
