// Each reads the container at the start of `bytes`, and returns its size.
#pragma once

#include <functional>

#include "gpu/containers/member.h"

namespace igt {

constexpr std::string_view kFatbinMagic{"\x50\xED\x55\xBA", 4};
constexpr std::string_view kBundleMagic = "__CLANG_OFFLOAD_BUNDLE__";
constexpr std::string_view kPackedBundleMagic = "CCOB";

size_t read_fatbin(std::string_view bytes, MemberSink& sink);
size_t read_bundle(std::string_view bytes, MemberSink& sink);
size_t read_packed_bundle(std::string_view bytes, MemberSink& sink);

// Calls `visit(name, content)` for each object of a static library.
void for_each_object(std::string_view archive,
                     const std::function<void(std::string_view, std::string_view)>& visit);

}  // namespace igt
