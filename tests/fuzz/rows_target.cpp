#include "format/validate.h"
#include "fuzz/choices.h"
#include "fuzz/read_everything.h"
#include "fuzz/targets.h"
#include "unit/trace_builder.h"

namespace igt::fuzz {
namespace {

constexpr size_t kRowBudget = 4000;

// Adds `step` to every number, which makes long chains and floods of ids from a short recipe.
template <class Row>
void advance(Row& row, const Row& step) {
  Row::columns([&](int, auto field, Coding) {
    using Field = std::decay_t<decltype(field(row))>;
    if constexpr (std::is_integral_v<Field>) {
      field(row) = static_cast<Field>(static_cast<uint64_t>(field(row)) +
                                      static_cast<uint64_t>(field(step)));
    }
  });
}

template <class Row>
void add_chunk(RawFile& file, Choices& choices, size_t& budget) {
  const uint8_t shape = choices.byte();
  const bool series = shape >= 248;
  const size_t count = std::min<size_t>(budget, series ? choices.byte() * 2 : shape % 4 + 1);
  budget -= count;
  Row row{};
  Row step{};
  if (series) choices.fill(step);
  std::vector<Row> rows;
  for (size_t i = 0; i < count; ++i) {
    if (series && i > 0) {
      advance(row, step);
    } else {
      choices.fill(row);
    }
    // One bad row would cost its chunk. Turning such chunks away is the file target's part.
    if (is_valid(row)) rows.push_back(row);
  }
  if (!rows.empty()) file.add(rows, static_cast<uint16_t>(choices.number()));
}

template <size_t... Index>
constexpr auto chunk_makers(std::index_sequence<Index...> /*kinds*/) {
  return std::array{add_chunk<RowOf<std::variant_alternative_t<Index, Rows>>>...};
}

bool run(std::string_view input) {
  constexpr auto kMakers = chunk_makers(std::make_index_sequence<std::variant_size_v<Rows>>());
  Choices choices(input);
  const unsigned variant = choices.byte();
  RawFile file;
  size_t budget = kRowBudget;
  while (!choices.done()) kMakers[choices.byte() % kMakers.size()](file, choices, budget);
  const auto summary = read_everything(file.bytes(), variant);
  require(summary.has_value(), "a file of valid rows opens");
  return has_events(summary);
}

}  // namespace

const Target kRows{run, random_recipes};

}  // namespace igt::fuzz
