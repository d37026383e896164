#include <ar.h>

#include <charconv>

#include "base/strings.h"
#include "gpu/containers/containers.h"

namespace igt {
namespace {

constexpr size_t kLongestMemberName = 255;

uint64_t number_in(std::string_view field) {
  const std::string_view digits = trim(field);
  uint64_t number = 0;
  const auto [end, failure] = std::from_chars(digits.begin(), digits.end(), number);
  if (failure != std::errc() || end != digits.end()) {
    throw DamageError(field, "an object's header has no number where one should be");
  }
  return number;
}

}  // namespace

void for_each_object(std::string_view archive,
                     const std::function<void(std::string_view, std::string_view)>& visit) {
  std::string_view long_names = archive.substr(0, 0);
  for (size_t at = SARMAG; at < archive.size();) {
    const std::string_view header = piece_of(archive, at, sizeof(ar_hdr), "an object's header");
    if (!ends_with(header, ARFMAG)) throw DamageError(header, "no object starts here");
    const uint64_t size =
        number_in(header.substr(offsetof(ar_hdr, ar_size), sizeof ar_hdr::ar_size));
    std::string_view content = piece_of(archive, at + header.size(), size, "an object");
    at += header.size() + size + size % 2;

    std::string_view name = trim(header.substr(0, sizeof ar_hdr::ar_name));
    if (name == "//") long_names = content;
    if (name == "//" || name == "/" || name == "/SYM64/") continue;
    if (starts_with(name, "#1/")) {  // BSD's: the name comes before the content
      name = piece_of(content, 0, number_in(name.substr(3)), "an object's name");
      content.remove_prefix(name.size());
    } else if (starts_with(name, "/")) {
      name = long_names.substr(std::min<uint64_t>(number_in(name.substr(1)), long_names.size()));
    }
    name = name.substr(0, kLongestMemberName);
    name = name.substr(0, name.find_first_of({"\n\0", 2}));
    if (ends_with(name, "/")) name.remove_suffix(1);
    visit(name, content);
  }
}

}  // namespace igt
