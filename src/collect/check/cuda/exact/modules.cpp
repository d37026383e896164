#include "collect/check/cuda/exact/modules.h"

#include "base/strings.h"
#include "collect/check/cuda/exact/device_state.h"
#include "collect/check/cuda/kernel_check.h"
#include "gpu/binary/cubin_attributes.h"
#include "gpu/binary/elf_image.h"
#include "gpu/binary/memory_instruction.h"

namespace igt::mem {
namespace {

constexpr std::string_view kText = ".text.", kSharedOf = ".nv.shared.";
constexpr size_t kCubinByteLimit = 256 << 20;

struct Patch {
  int instruction;
  const char* function;
  const char* what;  // for those that an older Sanitizer API lacks
};

// The numbers are of kinds that the headers of CUDA 12 lack.
constexpr std::array<Patch, 11> kPatches{{
    {SANITIZER_INSTRUCTION_GLOBAL_MEMORY_ACCESS, "igt_global", nullptr},
    {SANITIZER_INSTRUCTION_SHARED_MEMORY_ACCESS, "igt_shared", nullptr},
    {SANITIZER_INSTRUCTION_DEVICE_SIDE_MALLOC, "igt_malloc", nullptr},
    {SANITIZER_INSTRUCTION_DEVICE_ALIGNED_MALLOC, "igt_malloc", nullptr},
    {SANITIZER_INSTRUCTION_DEVICE_SIDE_FREE, "igt_free", nullptr},
    {SANITIZER_INSTRUCTION_MEMCPY_ASYNC, "igt_async_copy", "Asynchronous copies"},
    {SANITIZER_INSTRUCTION_REMOTE_SHARED_MEMORY_ACCESS, "igt_shared",
     "Other blocks' shared memory"},
    {SANITIZER_INSTRUCTION_MATRIX_MEMORY_ACCESS, "igt_matrix", "Matrix loads and stores"},
    {30, "igt_bulk_in", "Bulk copies"},
    {35, "igt_bulk_out", "Bulk copies"},
    {37, "igt_bulk_out", "Bulk copies"},
}};

// From Hopper on, the system has the first KiB. Kernels that nvcc did not build may not count it.
uint32_t least_shared_end(const ElfImage& cubin) { return sm_of(cubin.header()) >= 90 ? 0x400 : 0; }

void read_cubin(std::string_view cubin, ModuleCode& module) {
  const ElfImage elf(cubin);
  std::vector<ModuleCode::Section*> by_index(elf.section_count());
  std::vector<bool> is_data(elf.section_count());
  for (size_t i = 0; i < elf.section_count(); ++i) {
    const Elf64_Shdr section = elf.section(i);
    const std::string_view name = elf.name_of(section);
    is_data[i] = starts_with(name, ".nv.global");
    if (starts_with(name, kText)) {
      by_index[i] = &module.sections[std::string(name.substr(kText.size()))];
      by_index[i]->bytes = section.sh_size;
      by_index[i]->traps = traps_in(elf.content_of(section));
    } else if (starts_with(name, kSharedOf)) {
      module.sections[std::string(name.substr(kSharedOf.size()))].shared_end =
          static_cast<uint32_t>(section.sh_size);
    } else if (name == ".debug_line" && cubin.size() <= kCubinByteLimit) {
      module.cubin = cubin;
    }
  }
  const uint32_t least_end = least_shared_end(elf);
  for (auto& [name, section] : module.sections)
    section.shared_end = std::max(section.shared_end, least_end);
  for (const ElfImage::Symbol& symbol : elf.symbols()) {
    module.launches_kernels |= contains(symbol.name, "GetParameterBuffer");
    if (symbol.section >= by_index.size() || symbol.size == 0) continue;
    if (symbol.type == STT_FUNC && by_index[symbol.section] != nullptr) {
      by_index[symbol.section]->functions.push_back({symbol.value, symbol.size});
    }
    // libcu++ puts a dozen empty objects into every module.
    const bool is_filler = symbol.size == 1 && contains(symbol.name, "_INTERNAL_");
    if (symbol.type != STT_SECTION && is_data[symbol.section] && !is_filler) {
      module.variables.emplace_back(symbol.name);
    }
  }
}

struct Place {
  const std::string* symbol;
  const ModuleCode::Section* section;
  uint64_t start;
};

// By the low half of an address, which is all that a CallRecord has.
std::optional<Place> place_of(const SanitizerApi& api, const KernelCode& kernel, uint32_t pc) {
  const ModuleCode& module = *kernel.module;
  const auto own = module.sections.find(kernel.kernel->symbol);
  if (own != module.sections.end() &&
      pc - static_cast<uint32_t>(kernel.start) < own->second.bytes) {
    return Place{&own->first, &own->second, kernel.start};
  }
  for (const auto& [symbol, section] : module.sections) {
    uint64_t start = 0, bytes = 0;
    if (!module.is_unloaded && section.bytes > 0 &&
        api.function_place(module.handle, symbol.c_str(), &start, &bytes) == SANITIZER_SUCCESS &&
        pc - static_cast<uint32_t>(start) < bytes) {
      return Place{&symbol, &section, start};
    }
  }
  return std::nullopt;
}

}  // namespace

bool Modules::patch(const ModuleCode& module) {
  const std::lock_guard lock(patching_);
  SanitizerResult result = SANITIZER_SUCCESS;
  if (with_patches_.count(module.context) == 0)
    result = api_.add_patches(patch_code(), module.context);
  if (result == SANITIZER_SUCCESS) with_patches_.insert(module.context);
  for (const Patch& each : kPatches) {
    if (result != SANITIZER_SUCCESS) break;
    if (checker_.settings.skips_shared && each.function == std::string_view("igt_shared")) {
      checker_.unchecked("Plain accesses to shared memory, since --no-shared was given");
      continue;
    }
    result = api_.patch_instructions(static_cast<Sanitizer_InstructionId>(each.instruction),
                                     module.handle, each.function);
    if (result == SANITIZER_SUCCESS || each.what == nullptr) continue;
    checker_.unchecked(std::string(each.what) +
                       ": this compute-sanitizer's library cannot patch them");
    result = SANITIZER_SUCCESS;
  }
  // Callers cost time, and say little with no lines.
  if (result == SANITIZER_SUCCESS && !module.cubin.empty()) {
    api_.patch_instructions(SANITIZER_INSTRUCTION_CALL, module.handle, "igt_call");
  }
  if (result == SANITIZER_SUCCESS) result = api_.patch_module(module.handle);
  if (result != SANITIZER_SUCCESS)
    checker_.unchecked("The kernels of a module that could not be patched: " +
                       api_.text_of(result));
  return result == SANITIZER_SUCCESS;
}

void Modules::loaded(const Sanitizer_ResourceModuleData& data) {
  const auto module = std::make_shared<ModuleCode>();
  module->handle = data.module;
  module->context = data.context;
  module->is_rewritten = is_loading_rewritten;
  try {
    if (!module->is_rewritten)
      read_cubin({data.pCubin, data.pCubin != nullptr ? data.cubinSize : 0}, *module);
  } catch (const Error&) {
    module->sections.clear();
    module->has_unnamed_data = true;
    checker_.unchecked("The shared memory of kernels in a module that igt could not read");
  }
  const bool is_wanted =
      module->sections.empty() ||
      std::any_of(module->sections.begin(), module->sections.end(),
                  [&](const auto& each) { return checker_.selects(each.first); });
  module->is_patched = is_wanted && !module->is_rewritten && patch(*module);
  const std::lock_guard lock(mutex_);
  modules_[data.module] = module;
  if (!module->variables.empty()) without_variables_.push_back(module);
}

void Modules::unloading(CUmodule handle) {
  const std::lock_guard lock(mutex_);
  if (const auto module = modules_.extract(handle)) module.mapped()->is_unloaded = true;
  kernels_.clear();
  for (auto [each, end] = variables_.equal_range(handle); each != end;
       each = variables_.erase(each)) {
    remove_untracked(checker_, Memory::kVariable, each->second);
  }
}

void Modules::context_ending(CUcontext context) {
  std::vector<CUmodule> handles;
  {
    const std::scoped_lock lock(patching_, mutex_);
    with_patches_.erase(context);
    for (const auto& [handle, module] : modules_) {
      if (module->context == context) handles.push_back(handle);
    }
  }
  for (CUmodule handle : handles) unloading(handle);
}

std::shared_ptr<const KernelCode> Modules::kernel_of(const Sanitizer_LaunchData& launch) {
  auto code = std::make_shared<KernelCode>();
  {
    const std::lock_guard lock(mutex_);
    if (const auto known = kernels_.find(launch.function); known != kernels_.end())
      return known->second;
    if (const auto module = modules_.find(launch.module); module != modules_.end())
      code->module = module->second;
  }
  const std::string symbol = launch.functionName != nullptr ? launch.functionName : "";
  code->kernel = std::make_shared<Kernel>(Kernel{symbol, checker_.selects(symbol), {}, nullptr});
  api_.function_place(launch.module, symbol.c_str(), &code->start, &code->bytes);
  if (code->module && code->module->sections.count(symbol) > 0)
    code->shared_end = code->module->sections.at(symbol).shared_end;
  const std::lock_guard lock(mutex_);
  return kernels_[launch.function] = code;
}

void Modules::add_variables() {
  std::unique_lock lock(mutex_);
  const auto own_from =
      std::partition(without_variables_.begin(), without_variables_.end(), [](const auto& module) {
        return !module->is_unloaded && module->loader != std::this_thread::get_id();
      });
  const std::vector modules(own_from, without_variables_.end());
  without_variables_.erase(own_from, without_variables_.end());
  lock.unlock();
  for (const auto& module : modules) {
    if (module->is_unloaded) continue;
    const OwnCalls own(module->context);
    for (const std::string& name : module->variables) {
      CUdeviceptr address = 0;
      size_t bytes = 0;
      if (driver().module_variable(&address, &bytes, module->handle, name.c_str()) !=
          CUDA_SUCCESS) {
        module->has_unnamed_data = true;
        continue;
      }
      add_untracked(checker_, Memory::kVariable, address, bytes, module->context);
      const std::lock_guard again(mutex_);
      variables_.emplace(module->handle, address);
    }
  }
}

uint32_t Modules::code_id(ModuleCode& module, const std::string& symbol) {
  if (module.image == 0 && !module.cubin.empty())
    module.image = checker_.stacks.send_image(module.cubin);
  return checker_.stacks.code_id(CodeMessage::kDevice, symbol, module.image);
}

uint32_t Modules::stack_of_traps(const KernelCode& kernel) {
  if (!kernel.module) return 0;
  const auto own = kernel.module->sections.find(kernel.kernel->symbol);
  if (own == kernel.module->sections.end()) return 0;
  std::vector<RawFrame> frames;
  for (const uint64_t offset : own->second.traps)
    frames.push_back({code_id(*kernel.module, own->first), 0, offset});
  return checker_.stacks.stack_id(frames);
}

uint32_t Modules::stack_at(const KernelCode& kernel, uint64_t pc, const CallRecord* calls) {
  if (!kernel.module) return 0;
  std::vector<RawFrame> frames;
  std::array<bool, kCallsKept> used{};
  for (std::optional<uint32_t> at = static_cast<uint32_t>(pc); at;) {
    const auto place = place_of(api_, kernel, *at);
    if (!place) break;
    const uint32_t offset = *std::exchange(at, std::nullopt) - static_cast<uint32_t>(place->start);
    frames.push_back({code_id(*kernel.module, *place->symbol), 0, offset});
    uint64_t entry = place->start;  // of the function that it is in
    for (const ModuleCode::Function& function : place->section->functions) {
      if (offset - function.offset < function.bytes)
        entry = std::max(entry, place->start + function.offset);
    }
    for (size_t i = 0; calls != nullptr && entry != kernel.start && i < kCallsKept && !at; ++i) {
      const bool leads_here = calls[i].target == static_cast<uint32_t>(entry) ||
                              calls[i].target == static_cast<uint32_t>(entry - kernel.start);
      if (leads_here && !std::exchange(used[i], true)) at = calls[i].pc;
    }
  }
  return checker_.stacks.stack_id(frames);
}

}  // namespace igt::mem
