// How the collector is reached from igt's other libraries in the same process.
#pragma once

#include <atomic>
#include <cstddef>

#define IGT_EXPORT extern "C" __attribute__((visibility("default")))

namespace igt {

// Exported as igt_user_api_1. Programs link libigt-api statically too, so this layout is fixed.
struct UserApi {
  void (*begin)(const char* name);
  void (*end)();
  int (*export_summary)(const char* path);
};

// Exported as igt_user_mem_api_1, and fixed in the same way.
struct UserMemApi {
  void (*add_block)(const void* address, size_t bytes);
  void (*remove_block)(const void* address);
};

// The first two may be called from a signal handler, or in the child of vfork.
struct ShimHooks {
  void (*before_leaving)();
  void (*after_failed_exec)();
  void (*other_profiler_started)();
};

// For the shim's igt_shim_watch_signals. Both are called from a signal handler.
struct SignalHooks {
  void (*before_dying)();
  void (*after_surviving)();
};

// Exported by the preloaded shim as igt_shim_state.
struct ShimState {
  std::atomic<const ShimHooks*> hooks;
  std::atomic<bool> other_profiler_has_buffers;
};

}  // namespace igt
