// The parts of the collector that need no driver.
#include "base/bytes.h"
#include "collect/runtime/host_stacks.h"
#include "collect/trace/cuda/buffer_pool.h"
#include "unit/support.h"

namespace igt {
namespace {

TEST(HostStacks, what_a_full_ring_turned_away_is_sent_later) {
  const Fd file = create_ring_file(page_bytes());
  RingWriter writer(file.get());
  RingReader reader(file.get());
  writer.control().closed = 1;  // so that no write waits for room
  while (writer.write(Message::kNote, NoteMessage{})) {
  }
  HostStacks stacks(writer, false);
  const std::vector<RawFrame> frames{{stacks.code_id(CodeMessage::kHost, "libapp.so"), 0, 64}};
  EXPECT_EQ(stacks.stack_id(frames), 0);

  reader.drain([](Message, std::string_view) {}, false);
  EXPECT_NE(stacks.stack_id(frames), 0);
  std::vector<Message> sent;
  reader.drain([&](Message type, std::string_view) { sent.push_back(type); }, false);
  EXPECT_EQ(sent, (std::vector{Message::kCode, Message::kStack}));
}

TEST(BufferPool, a_buffer_counts_as_lent_until_it_returns_or_cupti_shuts_down) {
  BufferPool pool;
  const BufferPool::Buffer held = pool.take();
  pool.release(false);
  EXPECT_FALSE(pool.has_all_back());
  pool.release(true);
  EXPECT_TRUE(pool.has_all_back());
  std::free(held.data);
}

}  // namespace
}  // namespace igt
