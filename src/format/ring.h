// The shared memory between one process and the recorder: a control page, then a ring of records.
// Any thread of the process may write; the recorder alone reads.
#pragma once

#include <array>
#include <atomic>
#include <cstring>
#include <functional>
#include <string>
#include <string_view>

#include "base/file.h"
#include "format/collect_settings.h"
#include "format/losses.h"
#include "format/messages.h"

namespace igt {

// Fields are grouped by who writes them, a cache line apart.
struct RingControl {  // NOLINT(clang-analyzer-optin.performance.Padding)
  CollectSettings settings;
  std::atomic<uint32_t> closed;              // the recorder has stopped reading
  std::atomic<uint32_t> samples_for_others;  // another process of the run cannot get the counters
  std::atomic<uint32_t> paused;
  std::atomic<uint32_t> asked;  // counts up for the process to follow `paused`, and to flush

  alignas(64) std::atomic<uint64_t> head;
  alignas(64) std::atomic<uint64_t> tail;
  alignas(64) std::atomic<uint64_t> heartbeat;

  alignas(64) std::atomic<uint64_t> given_up_at;  // tail + 1, when a wait for room ran out
  std::atomic<int64_t> ended_ns;                  // nonzero once everything is handed over
  std::atomic<uint32_t> signalled;                // which a signal that ends it made it do
  std::atomic<uint32_t> answers;                  // the process has a thread that does
  std::atomic<uint32_t> answered;  // the last value of `asked` that it has dealt with
  std::array<std::atomic<int64_t>, kLossStatCount> losses;  // here, so a full ring loses none
};
static_assert(sizeof(RingControl) <= 4096 && std::atomic<uint64_t>::is_always_lock_free);

// A sealed memory file for a ring of `capacity` bytes: a power of two, and at least a page.
Fd create_ring_file(size_t capacity);

// Maps the ring twice in a row, so that a record that wraps is still in one piece.
class RingMapping {
 public:
  explicit RingMapping(int fd);
  RingMapping(const RingMapping&) = delete;
  RingMapping& operator=(const RingMapping&) = delete;
  ~RingMapping();

  RingControl& control() const { return *reinterpret_cast<RingControl*>(base_); }
  size_t capacity() const { return capacity_; }

  // Takes the ring's page faults now, where the kernel can, instead of in the middle of launches.
  void populate();

  // Puts private memory in the ring's place, for the child of a fork or once igt has left.
  void detach();

  // Puts another ring of the same size in its place. Throws on failure.
  void replace_with(int fd);

 protected:
  // A record starts with one word: its length, its message type and this bit, which is set last.
  static constexpr uint64_t kCommitted = uint64_t{1} << 63;
  static constexpr size_t kWord = sizeof(uint64_t);
  static size_t footprint(size_t length) { return kWord + (length + kWord - 1) / kWord * kWord; }

  char* at(uint64_t position) const { return data_ + (position & (capacity_ - 1)); }
  std::atomic<uint64_t>& word_at(uint64_t position) const {
    return *reinterpret_cast<std::atomic<uint64_t>*>(at(position));
  }

 private:
  bool place(int fd);

  char* base_ = nullptr;
  char* data_ = nullptr;
  size_t capacity_ = 0;
  size_t mapped_bytes_ = 0;
};

class RingWriter : public RingMapping {
 public:
  using RingMapping::RingMapping;

  // False, and counted, where the record had to be dropped.
  template <class Body>
  bool write(Message type, const Body& body, std::string_view text = {},
             std::string_view more_text = {}) {
    const size_t length = sizeof body + text.size() + more_text.size();
    uint64_t position = 0;
    if (!reserve(footprint(length), position)) return false;
    // The length goes first, so that a record left by a thread that died can be stepped over.
    const uint64_t word = length | uint64_t{static_cast<uint16_t>(type)} << 32;
    word_at(position).store(word, std::memory_order_relaxed);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    char* out = at(position) + kWord;
    std::memcpy(out, &body, sizeof body);
    text.copy(out + sizeof body, text.size());
    more_text.copy(out + sizeof body + text.size(), more_text.size());
    word_at(position).store(word | kCommitted, std::memory_order_release);
    __builtin_prefetch(at(position + 192), 1);  // the reader's core had these lines last
    return true;
  }

  void count(LossStat loss, int64_t amount = 1) {
    control().losses[static_cast<size_t>(loss)].fetch_add(amount, std::memory_order_relaxed);
  }

 private:
  bool reserve(size_t bytes, uint64_t& position) {
    RingControl& shared = control();
    for (;;) {
      const uint64_t tail = shared.tail.load(std::memory_order_acquire);
      position = shared.head.load(std::memory_order_relaxed);
      if (position + bytes - tail > capacity()) {
        if (bytes <= capacity() && wait_for_reader(tail)) continue;
        count(LossStat::kRingFull);
        return false;
      }
      if (shared.head.compare_exchange_weak(position, position + bytes)) return true;
    }
  }

  bool wait_for_reader(uint64_t tail);
};

class RingReader : public RingMapping {
 public:
  using RingMapping::RingMapping;
  using Visit = std::function<void(Message, std::string_view record)>;

  struct Drained {
    size_t bytes = 0;
    int64_t bad_records = 0;
  };

  // Hands a private copy of each committed record to `visit`. With `last`, it steps over records
  // that will never be committed; otherwise it stops at the first such.
  Drained drain(const Visit& visit, bool last);

 private:
  uint64_t tail_ = 0;  // the shared one could be overwritten by the program
  std::string copy_;
};

}  // namespace igt
