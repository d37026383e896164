#include "trace/import/nsys_devices.h"

#include <fmt/core.h>

namespace igt {
namespace {

using Row = Database::Row;

constexpr int64_t kUnlistedGpu = -1;

}  // namespace

NsysDevices::NsysDevices(Database& database, ImportedTrace& trace)
    : database_(database), trace_(trace) {
  database.for_each("TARGET_INFO_CUDA_DEVICE", [&](const Row& row) {
    const Gpu gpu{row["gpuId"], row.text("uuid").substr(0, kDeviceTextLimit)};
    listed_[{row.id("pid"), row["cudaId"]}] = gpu;
    auto& agreed = by_number_.try_emplace(row["cudaId"], gpu).first->second;
    if (agreed != gpu) agreed.reset();
  });
  if (!listed_.empty()) return;
  int64_t gpus = 0;
  database.for_each("TARGET_INFO_GPU", [&](const Row& row) {
    ++gpus;
    by_number_.try_emplace(row.find("cuDevice").value_or(row["id"]), Gpu{row["id"], ""});
  });
  // Older exports lack that table. Where no process of several GPUs' host ever used a second
  // number, each may have been given a GPU of its own.
  if (gpus < 2) return;
  std::set<int64_t> processes;
  bool has_other_number = false;
  database.for_each("CUPTI_ACTIVITY_KIND_KERNEL", [&](const Row& row) {
    if (processes.size() < 2) processes.insert(row["globalPid"]);
    has_other_number |= row["deviceId"] != 0;
  });
  numbers_are_ambiguous_ = processes.size() > 1 && !has_other_number;
}

std::optional<NsysDevices::Gpu> NsysDevices::gpu_of(uint32_t pid, int64_t cuda_number) const {
  if (const auto own = listed_.find({pid, cuda_number}); own != listed_.end()) return own->second;
  if (numbers_are_ambiguous_) return std::nullopt;
  const auto agreed = by_number_.find(cuda_number);
  return agreed != by_number_.end() ? agreed->second
                                    : Gpu{kUnlistedGpu, std::to_string(cuda_number)};
}

Device& NsysDevices::of(uint32_t pid, int64_t cuda_number) {
  Device*& known = known_[{pid, cuda_number}];
  if (known != nullptr) return *known;
  const auto gpu = gpu_of(pid, cuda_number);
  if (!gpu) {
    trace_.warn(
        "does not say which GPU each process used, so each process has its own. Processes that "
        "shared one make it busier than any of those");
  }
  const auto key = gpu ? std::pair(*gpu, 0U)
                       : std::pair(Gpu{kUnlistedGpu, std::to_string(cuda_number)}, pid + 1);
  const auto [used, is_new] = used_.try_emplace(key, Used{nullptr, pid, cuda_number});
  if (is_new) used->second.device = &trace_.device(used_.size());
  return *(known = used->second.device);
}

void NsysDevices::finish() {
  std::map<int64_t, int64_t> sharing_number;
  std::multimap<int64_t, Device*> by_gpu;
  for (const auto& [key, used] : used_) ++sharing_number[used.cuda_number];
  for (const auto& [key, used] : used_) {
    const auto& [id, uuid] = key.first;
    give_number(*used.device, used.cuda_number);
    if (sharing_number[used.cuda_number] > 1)
      used.device->name += fmt::format(" of process {}", used.first_pid);
    if (id == kUnlistedGpu) continue;
    used.device->uuid = uuid;
    by_gpu.emplace(id, used.device);
  }
  database_.for_each("TARGET_INFO_GPU", [&](const Row& row) {
    while (auto entry = by_gpu.extract(row["id"])) {
      Device& device = *entry.mapped();
      device.name = fmt::format("{} ({})", row.text("name"), device.name);
      device.limits = {row.id("smCount"), row.id("maxWarpsPerSm"), row.id("maxBlocksPerSm"),
                       row.id("maxRegistersPerSm"), row.id("maxShmemPerSm")};
      device.capability = row.id("computeMajor") * 10 + row.id("computeMinor");
    }
  });
}

}  // namespace igt
