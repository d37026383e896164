#pragma once

#include "present/render.h"

namespace igt {

// Lines that are drawn again and again on the terminal of standard error.
class Screen {
 public:
  // Gives at most that many.
  using Lines = std::function<std::vector<std::string>(const TextOptions&, size_t most)>;

  static bool is_possible();

  // `beside_program`: another process writes to the terminal too. The lines then take its last
  // rows, at most one in `share`, and the rest scrolls above them.
  Screen(bool beside_program, size_t share) : beside_program_(beside_program), share_(share) {}

  void draw(const Lines& lines_of) { draw(lines_of, beside_program_); }

  // Takes them away until the next drawing, so that something else can be printed.
  void clear();

  // Draws them for the last time, to stay.
  void leave(const Lines& lines_of);

 private:
  void draw(const Lines& lines_of, bool pinned);

  const bool beside_program_;
  const size_t share_;
  size_t drawn_lines_ = 0;
  size_t pinned_in_rows_ = 0;  // the terminal's height, while the lines hold its last rows
};

}  // namespace igt
