#include "base/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <array>

#include <fnmatch.h>
#include "base/error.h"
#include "base/strings.h"

namespace igt {

Pattern::Pattern(const std::string& expression) : expression_(expression) {
  int error = 0;
  PCRE2_SIZE offset = 0;
  code_.reset(pcre2_compile(reinterpret_cast<PCRE2_SPTR>(expression.data()), expression.size(),
                            PCRE2_UTF | PCRE2_MATCH_INVALID_UTF, &error, &offset, nullptr),
              pcre2_code_free);
  if (code_) return;
  std::array<PCRE2_UCHAR, 160> reason{};
  pcre2_get_error_message(error, reason.data(), reason.size());
  throw Error("'" + expression +
                  "' is not a regular expression: " + reinterpret_cast<const char*>(reason.data()) +
                  " at offset " + std::to_string(offset),
              "Write .* for any text, and put \\ before a literal ( [ * + or ?.");
}

bool Pattern::found_in(std::string_view text) const {
  const std::unique_ptr<pcre2_match_data, void (*)(pcre2_match_data*)> match(
      pcre2_match_data_create(1, nullptr), pcre2_match_data_free);
  const int result =
      pcre2_match(code_.get(), reinterpret_cast<PCRE2_SPTR>(text.empty() ? "" : text.data()),
                  text.size(), 0, 0, match.get(), nullptr);
  if (result >= 0 || result == PCRE2_ERROR_NOMATCH) return result >= 0;
  throw Error("matching '" + expression_ + "' takes too many steps",
              "Remove nested repetition such as (.*)* from it.");
}

bool matches_any(std::string_view globs, std::string_view text) {
  const std::string whole(text.substr(0, 128));
  const auto each = split(globs, ' ');
  return std::any_of(each.begin(), each.end(), [&](const std::string& glob) {
    return fnmatch(glob.c_str(), whole.c_str(), 0) == 0;
  });
}

}  // namespace igt
