#include "format/facts.h"

#include "base/strings.h"
#include "format/rows/row.h"

namespace igt {

NumberFact::Value NumberFact::read(const std::string* text) {
  if (text == nullptr || text->empty()) return std::nullopt;
  const int64_t number = std::strtoll(text->c_str(), nullptr, 10);
  return number >= 0 && number < kTimeLimitNs ? Value(number) : std::nullopt;
}

template <char Separator>
auto ListFact<Separator>::read(const std::string* text) -> Value {
  return text != nullptr ? split(*text, Separator) : Value();
}

// Only commas go between the entries. The others end each, so that an empty one is kept.
template <char Separator>
std::string ListFact<Separator>::write(const Value& value) {
  std::string text;
  for (const std::string& entry : value) text.append(entry).push_back(Separator);
  if (Separator == ',' && !text.empty()) text.pop_back();
  return text;
}

template struct ListFact<','>;
template struct ListFact<'\0'>;
template struct ListFact<'\n'>;

}  // namespace igt
