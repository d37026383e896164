// The pieces of GPU code inside a file, found without decompressing any.
#pragma once

#include <string>
#include <string_view>

#include "gpu/binary/damage.h"

namespace igt {

// The most that one member may decompress to.
constexpr uint64_t kMemberByteLimit = 1 << 30;

enum class Packing : uint8_t { kPlain, kLz4, kZstd, kZlib };

struct Member {
  enum class Kind : uint8_t {
    kElf,
    kPtx,
    kBundle,        // a compressed offload bundle
    kIntermediate,  // LLVM's or NVVM's, which has no registers or sizes yet
    kUnknown
  };

  Kind kind = Kind::kElf;
  Packing packing = Packing::kPlain;
  char suffix = 0;  // these two of its target, where the container states one
  uint32_t sm = 0;
  uint64_t offset = 0, bytes = 0;
  uint64_t unpacked_bytes = 0;
  uint64_t container = 0;  // the offset of its fatbin
  std::string object;      // its name in a static library
};

// One member of one file.
struct Module {
  std::string path;
  Member member;
};

// Takes what a search finds, in the order of the file.
class MemberSink {
 public:
  virtual ~MemberSink() = default;

  // `member` lacks its place, which `stored` and `container` give.
  virtual void found(Member member, std::string_view stored, std::string_view container) = 0;
  virtual void damaged(const DamageError& error) = 0;
  virtual void enter_object(std::string_view name) = 0;
  virtual void passed(size_t bytes) = 0;

  // Runs `job`, and goes on if what it reads is damaged.
  template <class Job>
  void attempt(Job job) {
    try {
      job();
    } catch (const DamageError& error) {
      damaged(error);
    }
  }
};

enum class FileKind { kForeign, kGpuCode, kHostCode };

// Tells the format by content. A file of none that igt knows is searched for embedded code.
FileKind find_members(std::string_view file, MemberSink& sink);

}  // namespace igt
