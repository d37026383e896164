#include "collect/check/stacks.h"

#include "base/strings.h"
#include "collect/runtime/unwinding.h"

namespace igt::mem {
namespace {

constexpr size_t kInterruptedDepth = 32;

// PoCL keeps a kernel NAME as …/NAME/VARIANT/NAME.so.
std::string_view pocl_kernel_in(std::string_view path) {
  std::array<std::string_view, 3> parts;  // from the end
  for (std::string_view& part : parts) {
    part = path.substr(path.rfind('/') + 1);
    path.remove_suffix(std::min(part.size() + 1, path.size()));
  }
  const std::string_view name = parts[2];
  return starts_with(parts[0], name) && parts[0].substr(name.size()) == ".so" ? name : "";
}

}  // namespace

bool Stacks::is_in_kernel(uint64_t pc) {
  bool found = false;
  visit_segment_at(pc, [&](const dl_phdr_info& library, const auto& /*segment*/) {
    found = !pocl_kernel_in(library.dlpi_name).empty();
  });
  return found;
}

Stacks::Interrupted Stacks::interrupted_at(uint64_t pc) {
  std::vector<uint64_t> addresses = unwind(kInterruptedDepth, pc).addresses;
  if (addresses.empty()) addresses.push_back(pc);
  std::vector<RawFrame> of_kernel, of_host;
  std::string kernel;
  for (const uint64_t address : addresses) {
    const Module module = module_at(address);
    const std::string_view name = pocl_kernel_in(module.path);
    const auto kind = name.empty() ? CodeMessage::kHost : CodeMessage::kPoclKernel;
    (name.empty() ? of_host : of_kernel)
        .push_back({code_id(kind, module.path), 0, address - module.bias});
    if (!name.empty()) kernel = name;
  }
  return {stack_id(kernel.empty() ? of_host : of_kernel), kernel};
}

}  // namespace igt::mem
