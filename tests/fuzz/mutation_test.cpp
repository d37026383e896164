// The fuzz targets on seeded changes to their seeds: the same inputs every time, with any compiler.
#include <gtest/gtest.h>

#include <random>

#include "fuzz/targets.h"

namespace igt::fuzz {
namespace {

constexpr int kInputs = 600;

void mutate(std::string& input, std::mt19937& random) {
  const size_t at = random() % input.size();
  const size_t count = 1 + random() % 24;
  switch (random() % 6) {
    case 0: input[at] = static_cast<char>(input[at] ^ 1 << random() % 8); break;
    case 1: input[at] = static_cast<char>(random()); break;
    case 2: input.replace(at, count % 9, count % 9, '\xff'); break;
    case 3: input.erase(at + 1, count); break;
    case 4: input.insert(at, input.substr(random() % input.size(), 8 * count)); break;
    default: input.resize(std::max(at + 1, input.size() - std::min(input.size(), 8 * count)));
  }
}

// A broken promise aborts. The count shows that the inputs get deep enough to break one.
int inputs_that_gave_events(const Target& target) {
  const std::vector<std::string> seeds = target.seeds();
  std::mt19937 random(1);
  int count = 0;
  for (int i = 0; i < kInputs; ++i) {
    std::string input = seeds[random() % seeds.size()];
    for (size_t changes = 1 + random() % 12; changes > 0; --changes) mutate(input, random);
    count += target.run(input) ? 1 : 0;
  }
  return count;
}

TEST(Mutation, changed_files_give_valid_reports) {
  EXPECT_GT(inputs_that_gave_events(kFile), kInputs / 2);
}

TEST(Mutation, any_valid_rows_give_valid_reports) {
  EXPECT_GT(inputs_that_gave_events(kRows), kInputs / 2);
}

TEST(Mutation, any_messages_give_a_file_that_reads_back) {
  EXPECT_GT(inputs_that_gave_events(kMessages), kInputs / 2);
}

TEST(Mutation, changed_traces_of_other_tools_give_valid_reports_or_an_error) {
  EXPECT_GT(inputs_that_gave_events(kForeign), kInputs / 10);
}

TEST(Mutation, any_cells_in_a_database_give_valid_reports) {
  EXPECT_GT(inputs_that_gave_events(kDatabase), kInputs / 2);
}

#ifdef HAS_MEM
TEST(Mutation, changed_ptx_is_rewritten_or_refused) {
  EXPECT_GT(inputs_that_gave_events(kPtx), kInputs / 20);
}
#endif

#ifdef HAS_KERN
TEST(Mutation, changed_binaries_give_kernels_or_an_error) {
  EXPECT_GT(inputs_that_gave_events(kBinary), kInputs / 20);
}

TEST(Mutation, changed_launches_give_a_verdict_or_an_error) {
  EXPECT_GT(inputs_that_gave_events(kLaunches), kInputs / 20);
}
#endif

}  // namespace
}  // namespace igt::fuzz
