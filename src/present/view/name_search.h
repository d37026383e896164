// Which names a search finds. viewer/src/data/source.ts does the same for a page with no server.
#pragma once

#include "base/strings.h"

namespace igt {

class NameSearch {
 public:
  // Text in double quotes is a whole name. Other text is a part of one, in any case.
  explicit NameSearch(const std::string& text) : text_(trim(text)) {
    is_whole_ = text_.size() > 2 && text_.front() == '"' && text_.back() == '"';
    text_ = is_whole_ ? text_.substr(1, text_.size() - 2) : lower_case(text_);
  }

  bool finds_all() const { return text_.empty(); }
  bool finds(const std::string& name) const {
    if (is_whole_) return name == text_;
    const std::string lower = lower_case(name);
    return contains(lower, text_) || contains(without_namespaces(lower), text_);
  }

 private:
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

  std::string text_;
  bool is_whole_;
};

}  // namespace igt
