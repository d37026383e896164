#pragma once

#include <set>
#include <shared_mutex>

#include "collect/check/cuda/kernel_check.h"
#include "collect/check/quarantine.h"

namespace igt::mem {

// Pads what the program allocates, and holds on to what it frees.
//
// Padding goes after an allocation, where it is also the red zone before the next. So the program
// gets the driver's own address, with its alignment, and IPC works as ever. Only the guard check
// pads in front, to bring the end up against a guard page.
class Heap {
 public:
  Heap(Checker& checker, KernelCheck& check)
      : checker_(checker), check_(check), quarantine_(checker.settings.quarantine_bytes) {}

  // `take(allocation)` asks the driver for it with its padding, and sets its address.
  using Take = std::function<CUresult(Allocation&)>;
  CUresult allocate(Allocation& allocation, const Take& take);

  // With a stream, the free is ordered on that. `give_back(address)` is the program's own call.
  CUresult free(const char* call, uint64_t address, std::optional<CUstream> stream,
                const std::function<CUresult(uint64_t)>& give_back);

  // Runs `job` again, if the driver is out of memory and igt has some to give back.
  CUresult with_room(const std::function<CUresult()>& job);

  // With `wait`, also what streams may still be using. False where nothing was given back.
  bool empty_quarantine(bool wait);

  // Null stands for the current pool of the current device.
  bool has_size_limit(CUmemoryPool pool);
  void set_size_limit(CUmemoryPool pool, bool has_one);

  // While a graph is being captured, waiting for the device would spoil it.
  void count_captures(int change);

  // Whether the current context has taken the place of one that ended unseen.
  bool context_was_replaced();

  // What the context had is gone.
  void sweep(CUcontext context, bool is_replaced);

  // The name's id of the current device.
  uint32_t device_name();

 private:
  struct Held {
    Allocation allocation;
    CUevent last_use = nullptr;   // where it was freed on a stream
    bool only_addresses = false;  // the memory is gone, and its addresses fault
  };

  void pad(Allocation& allocation);
  void add_guard_page(Allocation& allocation, const Take& take);
  bool has_context(const Allocation& allocation);
  CUresult free_in_order(const Allocation& allocation, CUstream stream);
  CUresult free_now(const Allocation& allocation);
  void give_back(const Allocation& idle, bool wait);
  bool evict(bool all, bool wait);
  bool forget(const Allocation& freed);
  void remove_guard_page(const Allocation& allocation);

  Checker& checker_;
  KernelCheck& check_;
  Quarantine<Held> quarantine_;
  std::mutex contexts_mutex_;
  std::map<void*, uint64_t> context_ids_;
  std::map<uint64_t, CUstream> own_streams_;  // by the context's id
  std::set<CUmemoryPool> limited_pools_;
  std::shared_mutex captures_mutex_;
  int captures_ = 0;
  std::atomic<uint64_t> spent_on_pages_ = 0;
  std::array<std::atomic<uint32_t>, 64> device_names_{};
};

}  // namespace igt::mem
