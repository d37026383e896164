#include "stacks/address_space.h"

#include "base/file.h"
#include "base/strings.h"

namespace igt {

void AddressSpace::refresh() {
  code_.clear();
  for (const Mapping& mapping : mappings_of(pid_)) {
    if (!mapping.is_code || mapping.path.empty()) continue;
    auto& [path, image] = *images_.try_emplace(mapping.path).first;
    if (!image) image = std::make_unique<CodeFile>(path, mapping.end - mapping.begin);
    const uint64_t own = image->address_of(mapping.file_offset).value_or(mapping.file_offset);
    code_.push_back({mapping.begin, mapping.end, mapping.begin - own, &path, image.get()});
  }
}

const AddressSpace::Code* AddressSpace::code_at(uint64_t address) const {
  const auto found = std::partition_point(code_.begin(), code_.end(),
                                          [&](const Code& code) { return code.end <= address; });
  return found != code_.end() && found->begin <= address ? &*found : nullptr;
}

std::optional<uint64_t> AddressSpace::exported(std::string_view file_start,
                                               std::string_view symbol) const {
  for (const Code& code : code_) {
    if (!starts_with(file_name(*code.path), file_start)) continue;
    if (const auto address = code.image->exported(symbol)) return code.bias + *address;
  }
  return std::nullopt;
}

}  // namespace igt
