#include "format/ring.h"

#include <sys/wait.h>

#include <csignal>
#include <thread>

#include "base/bytes.h"
#include "unit/support.h"

namespace igt {
namespace {

// Reaches what a broken program could.
class ExposedWriter : public RingWriter {
 public:
  using RingWriter::at;
  using RingWriter::kCommitted;
  using RingWriter::RingWriter;
  using RingWriter::word_at;
};

class Ring : public testing::Test {
 protected:
  const size_t capacity = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  Fd file = create_ring_file(capacity);
  ExposedWriter writer{file.get()};
  RingReader reader{file.get()};
  int64_t bad_records = 0;

  // Each record is one letter, then text.
  bool write(char letter, std::string_view text = {}) {
    return writer.write(Message::kNote, letter, text);
  }

  std::string drain(bool last = false) {
    std::string read;
    bad_records += reader.drain([&](Message, auto record) { read += record; }, last).bad_records;
    return read;
  }

  void fill() {
    for (size_t i = 0; i < capacity / 16; ++i) ASSERT_TRUE(write('f'));
  }

  int64_t dropped() const {
    return reader.control().losses[static_cast<size_t>(LossStat::kRingFull)];
  }
};

TEST_F(Ring, records_of_any_length_come_back_whole_across_the_wrap) {
  for_all([&] {
    std::string written;
    for (size_t count = any_index(6); count > 0; --count) {
      const std::string text = any_bytes() + std::string(any_index(500), 'x');
      HOLDS(write('r', text));
      written += "r" + text;
    }
    HOLDS(drain() == written);
  });
  EXPECT_GT(reader.control().tail, capacity);
  EXPECT_EQ(bad_records, 0);
}

TEST_F(Ring, a_record_keeps_its_type_and_both_texts) {
  writer.write(Message::kFact, 'k', "ey", "value");
  std::pair<Message, std::string> read;
  reader.drain([&](Message type, auto record) { read = {type, std::string(record)}; }, false);
  EXPECT_EQ(read.first, Message::kFact);
  EXPECT_EQ(read.second, "keyvalue");
}

TEST_F(Ring, several_threads_lose_nothing_and_each_keeps_its_order) {
  constexpr uint32_t kThreads = 4;
  constexpr uint32_t kRecords = 5000;
  struct Body {
    uint32_t thread, number;
  };
  std::atomic<uint32_t> running = kThreads;
  std::vector<std::thread> threads;
  threads.reserve(kThreads);
  for (uint32_t thread = 0; thread < kThreads; ++thread) {
    threads.emplace_back([&, thread] {
      for (uint32_t i = 0; i < kRecords; ++i) {
        // A refused record is offered again, so that a stalled machine cannot fail the test.
        while (!writer.write(Message::kNote, Body{thread, i}, std::string(i % 23, 'x'))) {
          std::this_thread::yield();
        }
      }
      --running;
    });
  }
  std::vector<uint32_t> next(kThreads);
  int wrong = 0;
  const auto check = [&](Message, std::string_view record) {
    ByteReader bytes(record);
    const auto body = bytes.read<Body>();
    if (body.number != next.at(body.thread)++ ||
        bytes.rest() != std::string(body.number % 23, 'x')) {
      ++wrong;
    }
  };
  while (running > 0) {
    if (reader.drain(check, false).bytes == 0) std::this_thread::yield();
  }
  for (auto& thread : threads) thread.join();
  EXPECT_EQ(reader.drain(check, true).bad_records, 0);
  EXPECT_EQ(wrong, 0);
  EXPECT_EQ(next, std::vector<uint32_t>(kThreads, kRecords));
}

TEST_F(Ring, a_dead_recorder_ends_the_wait_and_later_records_drop_without_one) {
  constexpr int kRecords = 100'000;  // a wait for each would take most of a day
  fill();
  errno = EDOM;
  for (int i = 0; i < kRecords; ++i) ASSERT_FALSE(write('x'));
  EXPECT_EQ(errno, EDOM);
  EXPECT_EQ(dropped(), kRecords);
  EXPECT_EQ(drain(), std::string(capacity / 16, 'f'));
  EXPECT_TRUE(write('y'));
  EXPECT_EQ(drain(), "y");
}

TEST_F(Ring, a_live_recorder_that_makes_no_room_is_waited_for_only_so_long) {
  fill();
  std::atomic<bool> done = false;
  std::thread recorder([&] {
    for (; !done; usleep(1000)) ++reader.control().heartbeat;
  });
  EXPECT_FALSE(write('x'));
  done = true;
  recorder.join();
  EXPECT_EQ(dropped(), 1);
}

TEST_F(Ring, a_record_larger_than_the_ring_is_dropped_and_counted) {
  EXPECT_FALSE(write('x', std::string(capacity, 'x')));
  EXPECT_EQ(dropped(), 1);
  EXPECT_TRUE(write('y', std::string(capacity - 9, 'y')));
  EXPECT_EQ(drain().size(), capacity - 8);
}

TEST_F(Ring, an_uncommitted_record_is_waited_for_and_at_the_end_stepped_over) {
  for (const char letter : {'a', 'b', 'c'}) write(letter);
  writer.word_at(16) &= ~ExposedWriter::kCommitted;
  EXPECT_EQ(drain(), "a");
  EXPECT_EQ(bad_records, 0);
  EXPECT_EQ(drain(true), "c");
  EXPECT_EQ(bad_records, 1);
}

TEST_F(Ring, room_that_was_reserved_and_never_written_is_one_bad_record) {
  write('a');
  writer.control().head += 64;
  write('b');
  EXPECT_EQ(drain(true), "ab");
  EXPECT_EQ(bad_records, 1);
}

TEST_F(Ring, killed_writer_leaves_earlier_records_readable) {
  const pid_t child = fork();
  ASSERT_GE(child, 0);
  if (child == 0) {
    write('a', "fter");
    raise(SIGKILL);
  }
  int status = 0;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_TRUE(WIFSIGNALED(status));
  EXPECT_EQ(drain(true), "after");
}

TEST_F(Ring, a_detached_writer_no_longer_reaches_the_recorder) {
  write('a');
  writer.detach();
  write('b');
  EXPECT_EQ(drain(true), "a");
}

TEST_F(Ring, the_program_cannot_shrink_it_under_the_reader) {
  EXPECT_NE(ftruncate(file.get(), 0), 0);
}

TEST_F(Ring, an_overwritten_head_is_counted_and_nothing_is_read) {
  write('a');
  for (const uint64_t head : {uint64_t{3}, uint64_t{capacity + 8}, UINT64_MAX - 7}) {
    writer.control().head = head;
    EXPECT_EQ(drain(true), "");
  }
  EXPECT_EQ(bad_records, 3);
}

TEST_F(Ring, garbage_over_the_records_is_never_read_past_the_head) {
  for_all([&] {
    const uint64_t start = writer.control().head;
    for (int i = 0; i < 32; ++i) HOLDS(write('r'));
    for (size_t count = any_index(20); count > 0; --count) {
      const uint64_t word = (any_bits() & ~uint64_t{UINT32_MAX}) | any_of_width(32);
      writer.word_at(start + 8 * any_index(64)) = word;
    }
    HOLDS(drain(true).size() < 512);
    // Whatever it made of them, the room is clean and usable again.
    HOLDS(reader.control().tail == start + 512);
    HOLDS(std::all_of(writer.at(0), writer.at(0) + capacity, [](char c) { return c == 0; }));
  });
  EXPECT_GT(bad_records, 0);
}

}  // namespace
}  // namespace igt
