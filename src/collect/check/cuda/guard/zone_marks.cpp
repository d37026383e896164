#include "collect/check/cuda/guard/zone_marks.h"

#include <sched.h>

#include <algorithm>

#include "base/clock.h"
#include "collect/check/cuda/mapped_pages.h"
#include "collect/check/marks.h"
#include "collect/runtime/embedded.h"

IGT_EMBED_FILE(igt_zone_kernels);

namespace igt::mem {

ZoneMarks::ZoneMarks() {
  const MappedPages pages(sizeof(DamageLog));
  log_ = static_cast<DamageLog*>(pages.on_host);
  CUmodule module = nullptr;
  const auto step = [&](CUresult result) { return (failure_ = result) == CUDA_SUCCESS; };
  if (step(pages.result) && step(driver().create_stream(&stream_, CU_STREAM_NON_BLOCKING)) &&
      step(driver().load_module(&module, igt_zone_kernels)) &&
      step(driver().module_function(&kernel_, module, "igt_check_zones"))) {
    device_log_ =
        reinterpret_cast<DamageLog*>(pages.on_device);  // NOLINT(performance-no-int-to-ptr)
  }
}

bool ZoneMarks::mark_now(const std::vector<Zone>& zones) const {
  return std::all_of(zones.begin(), zones.end(),
                     [&](const Zone& zone) {
                       // The driver has copied pageable memory by the time that it returns.
                       const std::string marks = marks_at(zone.address, zone.bytes);
                       return driver().upload(zone.address, marks.data(), zone.bytes, stream_) ==
                              CUDA_SUCCESS;
                     }) &&
         driver().wait_for_stream(stream_) == CUDA_SUCCESS;
}

bool ZoneMarks::run(const std::vector<Zone>& zones, DamageLog* log, uint32_t launch,
                    CUstream stream) const {
  ZoneJob job{log, launch, {}};
  void* parameter = &job;
  for (size_t done = 0; done < zones.size(); done += kZonesPerLaunch) {
    const auto count =
        static_cast<unsigned>(std::min<size_t>(zones.size() - done, kZonesPerLaunch));
    std::copy_n(&zones[done], count, job.zones);
    if (driver().launch(kernel_, count, 1, 1, kZoneThreads, 1, 1, 0,
                        stream != nullptr ? stream : stream_, &parameter,
                        nullptr) != CUDA_SUCCESS) {
      return false;
    }
  }
  return true;
}

void ZoneMarks::wait() const {
  const int64_t deadline = now_ns() + kSecond;
  while (driver().query_stream(stream_) == CUDA_ERROR_NOT_READY && now_ns() < deadline)
    sched_yield();
}

uint32_t ZoneMarks::take_damage(const std::function<void(const Damage&)>& visit) {
  uint32_t lost = 0;
  for (; log_ != nullptr; ++taken_) {
    const Damage& slot = log_->slots[taken_ % kDamageSlots];
    const uint32_t sequence = __atomic_load_n(&slot.sequence, __ATOMIC_ACQUIRE);
    if (sequence <= taken_) break;
    if (sequence == taken_ + 1) visit(Damage(slot));
    lost += sequence == taken_ + 1 ? 0 : 1;
  }
  return lost;
}

}  // namespace igt::mem
