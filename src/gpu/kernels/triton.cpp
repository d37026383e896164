#include "gpu/kernels/triton.h"

#include <rapidjson/document.h>

namespace igt {

std::optional<TritonLaunch> triton_launch_in(std::string_view json) {
  rapidjson::Document document;
  document.Parse<rapidjson::kParseIterativeFlag>(json.data(), json.size());
  if (document.HasParseError()) return std::nullopt;
  const auto member = [](const rapidjson::Value* object,
                         const char* key) -> const rapidjson::Value* {
    if (object == nullptr || !object->IsObject()) return nullptr;
    const auto found = object->FindMember(key);
    return found != object->MemberEnd() ? &found->value : nullptr;
  };
  const auto number = [&](const rapidjson::Value* object,
                          const char* key) -> std::optional<uint32_t> {
    const rapidjson::Value* value = member(object, key);
    return value != nullptr && value->IsUint() ? std::optional(value->GetUint()) : std::nullopt;
  };
  const auto* name = member(&document, "name");
  const auto warps = number(&document, "num_warps"), shared_bytes = number(&document, "shared");
  const uint32_t lanes = number(member(&document, "target"), "warp_size").value_or(32);
  if (name == nullptr || !name->IsString() || !warps || !shared_bytes) return std::nullopt;
  const uint64_t threads = uint64_t{*warps} * lanes;
  if (threads == 0 || threads > UINT32_MAX) return std::nullopt;
  return TritonLaunch{name->GetString(), static_cast<uint32_t>(threads), *shared_bytes};
}

void TritonLaunch::apply_to(Kernel& kernel) const {
  if (kernel.name->symbol != symbol) return;
  kernel.launch_shared_bytes = shared_bytes;
  kernel.dynamic_shared = shared_bytes > 0 ? DynamicShared::kYes : DynamicShared::kNo;
  if (!kernel.required_block) kernel.required_block = Dims{threads, 1, 1};
}

}  // namespace igt
