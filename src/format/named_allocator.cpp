#include "format/named_allocator.h"

#include "base/error.h"
#include "base/strings.h"

namespace igt {
namespace {

[[noreturn]] void refuse(const std::string& why) {
  throw Error(why,
              "Name both functions, with _ for other arguments: 'get(_, size) put(_, pointer)', or "
              "'get(&pointer, size) put(pointer)' where the block is not returned.");
}

// Takes it from the front of `text`.
NamedAllocator::Function take_function(std::string_view& text, std::string_view pointer_word) {
  const size_t open = text.find('(');
  const size_t close = text.find(')');
  if (close == std::string_view::npos || open > close) refuse("a function is missing");
  NamedAllocator::Function function{std::string(trim(text.substr(0, open))), {}, {}};
  const auto fits = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  if (function.symbol.empty() ||
      !std::all_of(function.symbol.begin(), function.symbol.end(), fits)) {
    refuse("'" + function.symbol + "' is not a symbol as 'nm -D' shows it");
  }
  const auto arguments = split(text.substr(open + 1, close - open - 1), ',');
  if (arguments.size() > NamedAllocator::kArgumentLimit) refuse("a function has over 6 arguments");
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string word(trim(arguments[i]));
    if (word == "_") continue;
    auto& place = word == "size" ? function.size : function.pointer;
    if (place || (word != "size" && word != pointer_word)) refuse("'" + word + "' is out of place");
    place = i;
  }
  text.remove_prefix(close + 1);
  return function;
}

}  // namespace

NamedAllocator parse_named_allocator(std::string_view text) {
  if (contains(text, "\n")) refuse("it has more than one line");
  NamedAllocator allocator{take_function(text, "&pointer"), take_function(text, "pointer")};
  if (!trim(text).empty()) refuse("there are more than two functions");
  if (!allocator.allocate.size) refuse("the first function has no size");
  if (!allocator.free.pointer) refuse("the second function has no pointer");
  return allocator;
}

}  // namespace igt
