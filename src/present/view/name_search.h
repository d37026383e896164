// Which names a search finds. viewer/src/data/source.ts does the same for a page with no server.
#pragma once

#include <algorithm>

#include "base/strings.h"

namespace igt {

class NameSearch {
 public:
  // Text in double quotes is a whole name, and `kernel:` or the like may stand before that. Other
  // text is a part of a name, in any case and with any spacing.
  explicit NameSearch(const std::string& text) : text_(trim(text)) {
    const size_t colon = text_.find_first_not_of("abcdefghijklmnopqrstuvwxyz");
    const bool has_kind = colon != std::string::npos && colon > 0 && text_[colon] == ':';
    const size_t start = has_kind ? colon + 1 : 0;
    is_whole_ = text_.size() > start + 2 && text_[start] == '"' && text_.back() == '"';
    if (is_whole_ && has_kind) kind_ = text_.substr(0, colon);
    text_ = is_whole_ ? text_.substr(start + 1, text_.size() - start - 2) : as_typed(text_);
  }

  bool finds_all() const { return text_.empty(); }
  bool finds_labels() const { return !is_whole_; }
  const std::string& kind() const { return kind_; }  // empty for any
  bool finds(const std::string& name) const {
    if (is_whole_) return name == text_;
    const std::string plain = as_typed(name);
    return contains(plain, text_) || contains(without_namespaces(plain), text_);
  }

 private:
  static std::string as_typed(const std::string& name) {
    std::string text = lower_case(name);
    const auto are_spaces = [](char a, char b) { return a == ' ' && b == ' '; };
    text.erase(std::unique(text.begin(), text.end(), are_spaces), text.end());
    return text;
  }

  // As the page shows it.
  static std::string without_namespaces(std::string_view name) {
    constexpr std::string_view kAnonymous = "(anonymous namespace)";
    std::string kept;
    for (size_t at = name.find("::"); at != std::string_view::npos; at = name.find("::")) {
      const std::string_view part = name.substr(0, at);
      kept +=
          part.substr(0, ends_with(part, kAnonymous)
                             ? at - kAnonymous.size()
                             : part.find_last_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") + 1);
      name.remove_prefix(at + 2);
    }
    return kept += name;
  }

  std::string text_, kind_;
  bool is_whole_;
};

}  // namespace igt
