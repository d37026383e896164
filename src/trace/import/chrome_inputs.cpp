#include "trace/import/chrome_inputs.h"

#include "base/strings.h"
#include "format/operator_inputs.h"

namespace igt {
namespace {

constexpr size_t kMostArguments = 64, kMostSizes = 16;

// "[1, 1]", "True" or "3"
Argument numbers_in(const std::string& text) {
  Argument numbers{Argument::kNumbers};
  const bool is_list = starts_with(text, "[") && ends_with(text, "]");
  for (const std::string& each : split(is_list ? text.substr(1, text.size() - 2) : text, ',')) {
    const std::string_view word = trim(each);
    const auto number = word == "True" ? 1 : word == "False" ? 0 : JsonToken{word}.integer();
    if (!number || numbers.values.size() == kMostSizes) return {};
    numbers.values.push_back(*number);
  }
  return text.empty() ? Argument() : numbers;
}

template <class Visit>
void for_each_input(const ChromeEvent& event, std::string_view array,
                    std::vector<Argument>& arguments, Visit visit) {
  if (array.empty()) return;
  JsonScanner json = event.scanner_of(array);
  size_t place = 0;
  json.elements([&] {
    if (place == kMostArguments) return void(json.value());
    if (place == arguments.size()) arguments.emplace_back();
    visit(json, arguments[place], place);
    ++place;
  });
}

}  // namespace

std::string inputs_of(const ChromeEvent& event) {
  std::vector<Argument> arguments;
  for_each_input(event, event.input_dims, arguments, [](JsonScanner& json, Argument& each, size_t) {
    bool is_flat = true;  // a list of tensors has a list of lists
    json.elements([&] {
      const auto size = json.value().integer();
      is_flat &= size.has_value() && each.values.size() < kMostSizes;
      if (is_flat) each.values.push_back(*size);
    });
    if (is_flat && !each.values.empty()) each.kind = Argument::kTensor;
  });
  for_each_input(
      event, event.input_types, arguments, [](JsonScanner& json, Argument& each, size_t) {
        const std::string_view name = json.value().raw;
        each.type = element_type_named(name);
        // Names with a capital, such as Int, are of scalars here.
        if (each.type != nullptr && name == each.type->other_names[0] && each.values.empty())
          each.kind = Argument::kTensor;
      });
  const std::string_view wanted = numbers_wanted(event.name.raw);
  for_each_input(event, wanted.empty() ? "" : event.concrete_inputs, arguments,
                 [&](JsonScanner& json, Argument& each, size_t place) {
                   const std::string text = json.value().text();
                   if (place < wanted.size() && wanted[place] != '_') each = numbers_in(text);
                 });
  return inputs_text(arguments);
}

std::string collective_inputs_of(const ChromeEvent& event) {
  Argument data{Argument::kTensor, nullptr, {0}}, ranks;
  event.for_each_argument([&](std::string_view key, const JsonToken& value) {
    if (key == "dtype") data.type = element_type_named(value.raw);
    if (key == "In msg nelems" || key == "Out msg nelems")
      data.values[0] = std::max(data.values[0], value.integer().value_or(0));
    if (key == "Group size") ranks = numbers_in(std::string(value.raw));
  });
  return inputs_text({data, ranks});
}

}  // namespace igt
