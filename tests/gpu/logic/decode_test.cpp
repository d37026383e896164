// The records are an H100's, saved by programs/capture_records.cpp from three runs of cuda_cases:
// "basics", "graph 2" and "managed".
#include "collect/trace/cuda/decode.h"

#include <gtest/gtest.h>

#include <deque>
#include <map>
#include <set>

#include "base/bytes.h"
#include "base/file.h"

namespace igt {
namespace {

constexpr int64_t kMiB = 1 << 20;
constexpr const char* kReverse = "_ZN6shapes7reverseIfLi64EEEvPT_";

class CapturedRecords : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    const auto file = read_file(std::string(DATA "/cupti-") + GetParam() + ".records");
    ASSERT_TRUE(file);
    for (ByteReader reader(*file); !reader.rest().empty();) {
      std::string& bytes = kept_.emplace_back(reader.take(reader.read<uint32_t>()));
      const std::string& name = kept_.emplace_back(reader.take(reader.read<uint32_t>()));
      if (!name.empty()) {
        kernel_ = reinterpret_cast<CUpti_ActivityKernel9*>(bytes.data());
        kernel_->name = name.c_str();
      }
      const Decoded decoded =
          decode_activity(*reinterpret_cast<CUpti_Activity*>(bytes.data()), version());
      if (const auto* named = std::get_if<NamedWork>(&decoded)) {
        work_[named->name].push_back(named->work);
      }
      if (const auto* event = std::get_if<MemoryEvent>(&decoded)) memory_.push_back(*event);
    }
  }

  static uint32_t version() { return GetParam() == std::string_view("12.4") ? 22 : 130001; }

  int64_t bytes_of(std::string_view name) {
    int64_t bytes = 0;
    for (const Work& work : work_[name]) bytes += work.bytes;
    return bytes;
  }

  Work kernel_with_times(uint64_t start, uint64_t end) {
    kernel_->start = start;
    kernel_->end = end;
    return std::get<NamedWork>(
               decode_activity(*reinterpret_cast<CUpti_Activity*>(kernel_), version()))
        .work;
  }

  std::deque<std::string> kept_;
  CUpti_ActivityKernel9* kernel_ = nullptr;
  std::map<std::string_view, std::vector<Work>> work_;
  std::vector<MemoryEvent> memory_;
};

TEST_P(CapturedRecords, kernels_have_their_launch_and_time) {
  ASSERT_EQ(work_[kReverse].size(), 3U);
  const Work& kernel = work_[kReverse][0];
  const Shape& shape = kernel.shape;
  EXPECT_EQ(std::tuple(shape.grid_x, shape.grid_y, shape.grid_z), std::tuple(4U, 3U, 2U));
  EXPECT_EQ(std::tuple(shape.block_x, shape.block_y, shape.block_z), std::tuple(32U, 2U, 1U));
  EXPECT_EQ(shape.dynamic_shared_bytes, 1000U);
  EXPECT_EQ(kernel.static_shared_bytes, 256U);
  EXPECT_EQ(kernel.registers, 16);
  EXPECT_EQ(kernel.device, cuda_device_id(0));
  const Work& spin = work_["spin"].at(0);
  EXPECT_NE(kernel.stream, spin.stream);
  EXPECT_NEAR(static_cast<double>(spin.duration_ns), 2e6, 4e4);
}

TEST_P(CapturedRecords, copies_have_their_direction_size_and_memory) {
  const auto facts = [&](std::string_view name) {
    const Work& copy = work_[name].at(0);
    return std::tuple(copy.direction, copy.bytes, copy.source, copy.target);
  };
  using Memory = MemoryKind;
  EXPECT_EQ(facts("[CUDA memcpy HtoD]"),
            std::tuple(Direction::kHostToDevice, kMiB, Memory::kPageable, Memory::kDevice));
  EXPECT_EQ(facts("[CUDA memcpy DtoH]"),
            std::tuple(Direction::kDeviceToHost, 2 * kMiB, Memory::kDevice, Memory::kPinned));
  EXPECT_EQ(facts("[CUDA memcpy DtoD]"),
            std::tuple(Direction::kDeviceToDevice, 3 * kMiB, Memory::kDevice, Memory::kDevice));
  EXPECT_EQ(bytes_of("[CUDA memset]"), 6 * kMiB);
}

TEST_P(CapturedRecords, graph_kernels_name_their_node_and_launch) {
  std::set<std::pair<uint64_t, uint32_t>> seen;
  for (const Work& kernel : work_["second"]) {
    EXPECT_NE(kernel.graph, 0U);
    seen.emplace(kernel.graph_node, kernel.correlation);
  }
  EXPECT_EQ(seen.size(), 4U);
}

TEST_P(CapturedRecords, migrations_add_up_to_the_managed_block) {
  EXPECT_EQ(bytes_of("[Unified memory HtoD]"), 8 * kMiB);
  EXPECT_EQ(bytes_of("[Unified memory DtoH]"), 8 * kMiB);
}

TEST_P(CapturedRecords, allocations_have_their_kind) {
  std::map<MemoryKind, int64_t> allocated;
  for (const MemoryEvent& event : memory_) {
    if (event.action == MemoryAction::kAllocate) allocated[event.kind] += event.bytes;
  }
  EXPECT_EQ(allocated, (decltype(allocated){{MemoryKind::kPinned, 2 * kMiB},
                                            {MemoryKind::kDevice, 20 * kMiB},
                                            {MemoryKind::kManaged, 8 * kMiB}}));
}

TEST_P(CapturedRecords, zero_or_backward_time_gives_no_duration) {
  for (const auto& [start, end] : {std::pair(0U, 0U), {0U, 900U}, {900U, 0U}, {900U, 899U}}) {
    const Work kernel = kernel_with_times(start, end);
    EXPECT_FALSE(kernel.timed());
    EXPECT_EQ(kernel.duration_ns, 0);
  }
  EXPECT_EQ(kernel_with_times(900, 1000).duration_ns, 100);
}

INSTANTIATE_TEST_SUITE_P(Cupti, CapturedRecords, testing::Values("12.4", "13.0"));

}  // namespace
}  // namespace igt
