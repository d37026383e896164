#include "collect/debug/opencl_arguments.h"

#include "base/strings.h"

namespace igt::debug {
namespace {

// Both are written by CMake, from cl.h. A prototype is a line like "clFlush:cl_command_queue
// queue".
constexpr std::string_view kPrototypes =
#include "opencl_prototypes.inc"
    ;
constexpr std::string_view kConstants =
#include "opencl_constants.inc"
    ;

constexpr size_t kMostProperties = 8;

std::vector<std::string> parameters_of(const std::string& function) {
  const std::string key = "\n" + function + ":";
  const size_t at = kPrototypes.find(key);
  if (at == std::string::npos) return {};
  const std::string_view rest = kPrototypes.substr(at + key.size());
  return split(rest.substr(0, rest.find('\n')), ',');
}

class Call {
 public:
  Call(const ValueWriter& writer, const OpenClArguments& arguments,
       const std::vector<Declaration>& declared, bool succeeded)
      : writer_(writer), words_(arguments.words), declared_(declared), succeeded_(succeeded) {}

  std::string value(size_t index) const {
    const Declaration& each = declared_[index];
    const uint64_t word = words_[index];
    if (word != 0 && contains(each.type, "*") && (!each.is_output() || succeeded_)) {
      if (each.name == "arg_value") return writer_.raw_at(word, named("arg_size"));
      if (each.name == "pattern") return writer_.raw_at(word, named("pattern_size"));
      if (each.name == "param_value" && each.is_output()) return answer(word);
      if (each.name == "properties") return properties(word);
      if (const auto count = length_of(index)) {
        return writer_.list_at(each.bare_type(), each.layout.pointee, word, *count);
      }
    }
    return writer_.value_at(each, address_of(&words_[index]), succeeded_);
  }

 private:
  uint64_t named(const char* name) const {
    for (size_t i = 0; i < declared_.size(); ++i) {
      if (declared_[i].name == name) return words_[i];
    }
    return 0;
  }

  // Nothing where it is no list.
  std::optional<size_t> length_of(size_t index) const {
    const Declaration& each = declared_[index];
    const std::string& name = each.name;
    if (each.layout.pointee.kind == Scalar::kOther || each.type == "const char*") return {};
    if (contains(name, "_work_")) return std::min<size_t>(named("work_dim"), 3);
    if (ends_with(name, "origin") || name == "region") return 3;
    if (name == "lengths" || name == "binaries") return named("count") + named("num_devices");
    if (index == 0 || starts_with(name, "num_")) return {};
    const std::string& before = declared_[index - 1].name;
    if ((!starts_with(before, "num_") && before != "count") || name == "event") return {};
    if (!each.is_output() || name == "svm_pointers") return words_[index - 1];
    // How much was filled in is known only where the program asked.
    const auto filled = word_at(words_[declared_.size() - 1], sizeof(uint32_t));
    return filled ? std::optional(std::min(*filled, words_[index - 1])) : std::nullopt;
  }

  // Of a clGet…Info function.
  std::string answer(uint64_t place) const {
    const uint64_t room = named("param_value_size");
    const size_t size = std::min(word_at(named("param_value_size_ret")).value_or(room), room);
    const std::string bytes = bytes_at(place, size).value_or("");
    const std::string text = bytes.substr(0, bytes.find('\0'));
    const bool is_text = text.size() >= 3 && size != 4 && (size != 8 || text.size() == 7) &&
                         std::all_of(text.begin(), text.end(), [](unsigned char c) {
                           return c == '\n' || (c >= ' ' && c < 0x7f);
                         });
    return writer_.address(place) + " -> " +
           (is_text ? in_quotes(text) : writer_.raw_at(place, size));
  }

  // Pairs of a key and a value, up to a zero.
  std::string properties(uint64_t place) const {
    size_t count = 0;
    while (count < 2 * kMostProperties && word_at(place + 8 * count).value_or(0) != 0) count += 2;
    return writer_.list_at("", scalar_of<void*>(), place, count);
  }

  const ValueWriter& writer_;
  const uint64_t* words_;
  const std::vector<Declaration>& declared_;
  const bool succeeded_;
};

}  // namespace

ValueWriter opencl_writer(const ObjectList& objects) { return {objects, kConstants}; }

void describe_opencl_arguments(const ValueWriter& writer, const OpenClArguments& arguments,
                               bool succeeded, StoppedCall& stop) {
  const auto parameters = parameters_of(stop.function);
  if (parameters.size() != arguments.count) {
    stop.arguments_absent_because = "the cl.h that igt was built with declares it otherwise";
    return;
  }
  std::vector<Declaration> declared;
  for (size_t i = 0; i < parameters.size(); ++i) {
    declared.push_back(parse_declaration(parameters[i], arguments.layouts[i]));
  }
  const Call call(writer, arguments, declared, succeeded);
  for (size_t i = 0; i < declared.size(); ++i) {
    stop.arguments.push_back({declared[i].name, declared[i].type, call.value(i)});
  }
}

}  // namespace igt::debug
