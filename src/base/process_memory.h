#pragma once

#include <sys/uio.h>

#include <cstdint>
#include <cstring>

namespace igt {

inline uint64_t address_of(const void* pointer) { return reinterpret_cast<uint64_t>(pointer); }

// The memory of a process, which is not stopped for it. A bad address is a failure, not a crash.
class ProcessMemory {
 public:
  explicit ProcessMemory(pid_t pid) : pid_(pid) {}

  // This process's, at addresses that are known to be good. It makes no system call.
  static ProcessMemory unchecked() { return ProcessMemory(0); }

  // NOLINTBEGIN(performance-no-int-to-ptr)
  // Returns how many bytes there were before the first page that cannot be read.
  size_t read_some(uint64_t address, void* out, size_t bytes) const {
    if (address == 0) return 0;
    if (pid_ == 0) return std::memcpy(out, reinterpret_cast<void*>(address), bytes), bytes;
    const iovec here{out, bytes}, there{reinterpret_cast<void*>(address), bytes};
    const ssize_t got = process_vm_readv(pid_, &here, 1, &there, 1, 0);
    return got > 0 ? static_cast<size_t>(got) : 0;
  }

  bool write(uint64_t address, const void* from, size_t bytes) const {
    const iovec here{const_cast<void*>(from), bytes},
        there{reinterpret_cast<void*>(address), bytes};
    return process_vm_writev(pid_, &here, 1, &there, 1, 0) == static_cast<ssize_t>(bytes);
  }

  // The bytes themselves where they need no check, or else their copy in `room`. Null on failure.
  const char* view(uint64_t address, char* room, size_t bytes) const {
    if (pid_ == 0) return reinterpret_cast<const char*>(address);
    return read(address, room, bytes) ? room : nullptr;
  }
  // NOLINTEND(performance-no-int-to-ptr)

  bool read(uint64_t address, void* out, size_t bytes) const {
    return read_some(address, out, bytes) == bytes;
  }

  // Zero where it cannot be read.
  template <class Value = uint64_t>
  Value get(uint64_t address) const {
    Value value{};
    return read(address, &value, sizeof value) ? value : Value{};
  }

 private:
  pid_t pid_;
};

}  // namespace igt
