// What a function does with the values that it loads.
#pragma once

#include <map>
#include <unordered_set>

#include "gpu/ptx/instructions.h"

namespace igt::ptx {

// The body must outlive it, and stay as it is.
class ValueUses {
 public:
  explicit ValueUses(const Statements& body);

  bool is_result_used(const Statement& statement) const;

  // A bit for each byte of an access that is computed with. The others are only passed on or taken
  // apart, as a struct is with its padding.
  uint32_t needed_bytes(const Statement& statement, const Access& access) const;

  // Its result is only chosen from, or compared under a further condition. So the kernel may well
  // drop it, as a merge does with what lies past its list.
  bool may_be_dropped(const Statement& load) const;

  // It only keeps the rest of a word that is then stored, as an assignment to a bit-field does.
  bool is_for_merging(size_t load) const;

  // Its bits reach a comparison, so it may be a flag that is waited for.
  bool is_tested(const Statement& load) const;

  // It is a first look at what an atomic then compares and swaps, which is of no harm if stale.
  bool is_guess(size_t load) const;

 private:
  using Names = std::unordered_set<std::string_view>;

  void add_sources_of(Names& names) const;
  std::pair<std::string, int64_t> plain_address(const Statement& statement) const;

  const Statements& body_;
  Names used_, computed_with_, kept_, unmasked_, tested_;
  std::unordered_map<std::string_view, std::vector<std::string_view>> sources_;  // of copies
  std::map<std::pair<std::string, int64_t>, size_t> last_swaps_, last_stores_;   // by address
};

}  // namespace igt::ptx
