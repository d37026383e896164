// nvprof and nsys both keep CUPTI's records in tables, with mostly the same columns.
#pragma once

#include "trace/import/database.h"
#include "trace/import/foreign.h"

namespace igt {

class CuptiTables {
 public:
  struct Dialect {
    const char* string_table;
    const char* string_key;
    const char* kernel_name;
    int64_t first_memory_kind;  // the number of pageable memory
  };

  // The device that a process knows by that number. The pid is 0 where a row has none.
  using DeviceOf = std::function<Device&(uint32_t pid, int64_t number)>;

  CuptiTables(Database& database, ImportedTrace& trace, const Dialect& dialect, DeviceOf device_of);

  const std::string& string(int64_t id) { return strings_[id]; }

  // Kernels, copies and memsets, from whichever tables there are.
  void add_work();

  // Fills in what all work has, and adds it.
  void add(Work work, const Database::Row& row, int64_t device);

  // The same for a call.
  void add(Call call, const Database::Row& row, uint32_t pid, uint32_t thread);

  Trace finish(const char* source, ImportedTrace::Links links);

 private:
  void add_kernel(const Database::Row& row);
  void add_copy(const Database::Row& row);

  Database& database_;
  ImportedTrace& trace_;
  Dialect dialect_;
  DeviceOf device_of_;
  std::unordered_map<int64_t, std::string> strings_;
  std::unordered_map<int64_t, uint32_t> kernel_names_;
};

// nsys packs a process and a thread into one number.
inline uint32_t pid_in(int64_t global_id) {
  return static_cast<uint32_t>(global_id >> 24 & 0xFFFFFF);
}
inline uint32_t thread_in(int64_t global_id) { return static_cast<uint32_t>(global_id & 0xFFFFFF); }

}  // namespace igt
