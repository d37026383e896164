#include "gpu/kernels/triton.h"

#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>

namespace igt {
namespace {

// Not RapidJSON's document, whose released header newer compilers refuse.
// NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): that is how its handlers work
struct Fields : rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Fields> {
  bool StartObject() {
    ++depth;
    return true;
  }

  bool EndObject(rapidjson::SizeType /*members*/) {
    --depth;
    key.clear();
    return true;
  }

  bool Key(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    key.assign(text, size);
    return true;
  }

  bool String(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    if (depth == 1 && key == "name") name.emplace(text, size);
    return true;
  }

  bool Uint(unsigned number) {
    if (depth == 1 && key == "num_warps") warps = number;
    if (depth == 1 && key == "shared") shared_bytes = number;
    if (key == "warp_size") lanes = number;
    return true;
  }

  size_t depth = 0;
  std::string key;
  std::optional<std::string> name;
  std::optional<uint32_t> warps, shared_bytes;
  uint32_t lanes = 32;
};
// NOLINTEND(bugprone-derived-method-shadowing-base-method)

}  // namespace

std::optional<TritonLaunch> triton_launch_in(std::string_view json) {
  rapidjson::MemoryStream stream(json.data(), json.size());
  Fields fields;
  if (rapidjson::Reader().Parse<rapidjson::kParseIterativeFlag>(stream, fields).IsError() ||
      !fields.name || !fields.warps || !fields.shared_bytes)
    return std::nullopt;
  const uint64_t threads = uint64_t{*fields.warps} * fields.lanes;
  if (threads == 0 || threads > UINT32_MAX) return std::nullopt;
  return TritonLaunch{*fields.name, static_cast<uint32_t>(threads), *fields.shared_bytes};
}

void TritonLaunch::apply_to(Kernel& kernel) const {
  if (kernel.name->symbol != symbol) return;
  kernel.launch_shared_bytes = shared_bytes;
  kernel.dynamic_shared = shared_bytes > 0 ? DynamicShared::kYes : DynamicShared::kNo;
  if (!kernel.required_block) kernel.required_block = Dims{threads, 1, 1};
}

}  // namespace igt
