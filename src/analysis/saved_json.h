// Reading the JSON reports that igt wrote. They are not trusted: what has the wrong type is absent.
#pragma once

#include <rapidjson/document.h>

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>

namespace igt::saved {

using Json = rapidjson::Value;

constexpr size_t kByteLimit = 256 << 20;

// Nothing where the text is not that of a report whose schema starts so. Throws where it is
// damaged.
std::optional<rapidjson::Document> parse(const std::string& path, std::string_view text,
                                         std::string_view schema);

// The same for an igt.report/1. One that lacks its totals or its kernels is damaged.
std::optional<rapidjson::Document> parse_profile(const std::string& path, std::string_view text);

// Null where there is none.
const Json& member(const Json& object, const char* key);

std::string text_in(const Json& value);

// 0 where it is absent or cannot be a count or a time.
double amount(const Json& object, const char* key);

template <class Visit>
void for_each_in(const Json& array, Visit visit) {
  if (array.IsArray()) std::for_each(array.Begin(), array.End(), visit);
}

}  // namespace igt::saved
