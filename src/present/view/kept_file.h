// What igt view has worked out of a large trace, kept in the user's cache for its next opening.
#pragma once

#include "trace/index/page_file.h"

namespace igt {

struct KeptFile {
  Fd pages;  // at the offsets that they had
  std::string state;
};

// Nothing where this build has kept none under that key, or it is damaged.
std::optional<KeptFile> open_kept(const std::string& key);

// Those unused for longest make room. Where it cannot be kept, nothing is left of it.
void keep(const std::string& key, const PageFile& pages, std::string_view state);

}  // namespace igt
