#pragma once

#include <map>

#include "format/debug_messages.h"

namespace igt::debug {

struct Breakpoint {
  int64_t number = 0;
  Trigger trigger;
  bool is_temporary = false;
  bool is_enabled = true;
  int64_t hits = 0, to_ignore = 0;
};

// The user's breakpoints, of which the enabled ones are kept on the board. A number that is none of
// theirs is refused with an Error, and an empty list stands for all.
class Breakpoints {
 public:
  explicit Breakpoints(Board& board) : board_(board) {}

  const Breakpoint& add(Trigger trigger, bool is_temporary);
  void remove(const std::vector<int64_t>& numbers);
  void enable(const std::vector<int64_t>& numbers, bool is_enabled);
  void ignore(int64_t number, int64_t count);

  // Counts the call with each that it matches, and returns those that stop it.
  std::vector<Breakpoint> hit_by(const StoppedCall& call);

  // Of one that hit_by returned.
  bool still_holds(const Breakpoint& hit) const;

  std::vector<Breakpoint> list() const;

 private:
  Breakpoint& numbered(int64_t number);
  std::vector<int64_t> checked(std::vector<int64_t> numbers);
  void post();

  Board& board_;
  std::map<int64_t, Breakpoint> all_;
  int64_t last_number_ = 0;
};

}  // namespace igt::debug
