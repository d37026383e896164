// Reads dumps that an H200 wrote for cuda_mem_cases, with the driver's own modules taken out.
#include "gpu/binary/core_dump.h"

#include <gtest/gtest.h>

#include <random>

#include "base/error.h"
#include "base/file.h"
#include "gpu/binary/memory_instruction.h"
#include "stacks/cubin_lines.h"

namespace igt {
namespace {

constexpr uint32_t kFirstParameter = 0x210;

std::string dump_of(const std::string& access) {
  return read_file(DATA "/" + access + "-into-page.dump").value_or("");
}

void expect_access(const DumpedException& found, bool writes, const char* function, uint32_t line) {
  EXPECT_EQ(found.cause, DumpedException::kBadAddress);
  EXPECT_EQ(found.parameters_offset, kFirstParameter);
  const uint64_t offset = found.offset.value_or(1);
  const auto access = memory_instruction_at(found.code, offset).value_or(MemoryInstruction());
  EXPECT_EQ(std::pair(access.writes, access.bytes), std::pair(writes, 4U));
  EXPECT_EQ(access.address_from.count(kFirstParameter), 1);
  const SourceFrame frame = CubinLines(std::string(found.image)).frames_at(found.kernel, offset)[0];
  EXPECT_EQ(std::pair(frame.function, frame.line), std::pair(std::string(function), line));
}

TEST(CoreDump, a_load_has_its_thread_and_its_parameters) {
  const std::string dump = dump_of("read");
  const DumpedException found = exception_in(dump).value_or(DumpedException());
  expect_access(found, false, "get(int const*, long)", 16);
  EXPECT_EQ(found.thread, (std::array<uint32_t, 3>{0, 0, 0}));
  EXPECT_EQ(found.parameters.size(), 16);
}

TEST(CoreDump, a_store_that_faults_after_its_grid_has_ended_still_has_its_line) {
  const std::string dump = dump_of("write");
  const DumpedException found = exception_in(dump).value_or(DumpedException());
  expect_access(found, true, "void put<int>(int*, long)", 12);
  EXPECT_FALSE(found.thread);
}

TEST(CoreDump, one_that_is_still_being_written_is_refused) {
  const std::string dump = dump_of("read");
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (int i = 0; i < 100; ++i)
    EXPECT_THROW(exception_in(dump.substr(0, random() % dump.size())), Error);
}

}  // namespace
}  // namespace igt
