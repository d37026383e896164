#include "gpu/device/tuning.h"
#include "unit/support.h"

namespace igt {
namespace {

const Architecture& any_architecture() {
  return architectures()[any_index(architectures().size())];
}

BlockNeeds any_block(const Architecture& device) {
  const auto up_to = [](int64_t low, int64_t high) {
    return static_cast<uint32_t>(any_between(low, high));
  };
  return {up_to(1, 1024), up_to(1, 255), up_to(0, device.block_shared_bytes) >> up_to(0, 8),
          up_to(0, 16)};
}

Occupancy or_none(const Architecture& device, const BlockNeeds& block) {
  return occupancy_on(device, block).value_or(Occupancy{});
}

TEST(Tuning, the_next_step_is_the_least_saving_that_gains) {
  for_all([] {
    const Architecture& device = any_architecture();
    const BlockNeeds block = any_block(device);
    const double now = or_none(device, block).percent;
    const auto after = [&](uint32_t registers, uint64_t bytes) {
      return or_none(device, {block.threads, block.registers - registers,
                              block.shared_bytes - bytes, block.barriers})
          .percent;
    };
    const auto step = next_step(device, block, false);
    if (!step) return HOLDS(now == 0 || after(block.registers, block.shared_bytes) == now);
    HOLDS(step->percent > now && after(step->registers, step->shared_bytes) == step->percent);
    HOLDS(step->registers == 0 || after(step->registers - 1, step->shared_bytes) == now);
    HOLDS(step->shared_bytes == 0 || after(step->registers, step->shared_bytes - 1) == now);
  });
}

TEST(Tuning, the_next_step_names_the_block_that_it_takes) {
  for_all([] {
    const Architecture& device = any_architecture();
    const BlockNeeds block = any_block(device);
    const auto step = next_step(device, block, true);
    if (!step) return;
    const BlockNeeds after{step->other_block.value_or(best_block(device, block)),
                           block.registers - step->registers,
                           block.shared_bytes - step->shared_bytes, block.barriers};
    HOLDS(or_none(device, after).percent >= step->percent);
  });
}

TEST(Tuning, no_block_of_whole_warps_beats_the_best) {
  for_all([] {
    const Architecture& device = any_architecture();
    BlockNeeds block = any_block(device);
    const uint64_t most = block.threads;
    block.threads = best_block(device, block);
    HOLDS(block.threads <= most);
    const uint64_t resident = block.threads * or_none(device, block).blocks;
    for (block.threads = 32; block.threads <= most; block.threads += 32)
      HOLDS(block.threads * or_none(device, block).blocks <= resident);
  });
}

TEST(Tuning, both_limits_on_registers_say_whether_a_block_fits) {
  for_all([] {
    const Architecture& device = any_architecture();
    const BlockNeeds block = any_block(device);
    const bool fits = occupancy_on(device, {block.threads, block.registers, 0}).has_value();
    HOLDS(fits == (block.threads <= largest_block(device, block.registers)));
    HOLDS(fits == (block.registers <= most_registers(device, block.threads)));
  });
}

TEST(Architecture, code_runs_on_its_own_chip_and_on_no_older_one) {
  for_all([] {
    const Target code{any_architecture().sm, std::array{'\0', 'a', 'f'}.at(any_index(3)), {}};
    HOLDS(parse_target(code.name()) == code);
    const Target device{any_architecture().sm, 0, {}};
    const bool runs = machine_code_runs_on(code, device);
    HOLDS(runs || code.sm != device.sm);
    HOLDS(!runs || ptx_runs_on(code, device));
    const bool is_thor = code.sm == 110 && device.sm == 101;
    HOLDS(!ptx_runs_on(code, device) || code.sm <= device.sm || is_thor);
  });
}

}  // namespace
}  // namespace igt
