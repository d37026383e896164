#pragma once

#include <memory>
#include <string>
#include <string_view>
#include "base/pattern.h"

struct pcre2_real_code_8;

namespace igt {

// A user's regular expression, in Perl's syntax.
class Pattern {
 public:
  // Throws an Error that says where the expression is wrong.
  explicit Pattern(const std::string& expression);

  // Whether it matches any part of `text`. Throws if matching takes too many steps.
  bool found_in(std::string_view text) const;
  const std::string& expression() const { return expression_; }

 private:
  std::string expression_;
  std::shared_ptr<pcre2_real_code_8> code_;
};

// `globs` have spaces between them. Only the first 128 bytes of the text count.
bool matches_any(std::string_view globs, std::string_view text);

}  // namespace igt
