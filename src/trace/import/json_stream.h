#pragma once

#include "base/error.h"
#include "trace/import/json_scanner.h"
#include "trace/import/source.h"

namespace igt {

// A JSON file of any size, read a piece at a time.
class JsonStream {
 public:
  // The file ends inside a piece.
  struct Cut {};

  explicit JsonStream(Source& source);

  // `parse(scanner)` reads the next piece, of up to 16 MiB. It may be called several times, so it
  // must leave no trace until the last. Its tokens are good until the next read.
  template <class Parse>
  void read(Parse parse) {
    if (!ended_ && filled_ - at_ < kUsualPieceBytes) fill();
    for (bool repairs = false;;) {
      JsonScanner scanner(&text_[at_], &text_[filled_], repairs);
      try {
        parse(scanner);
        if (repairs && !first_repair_) first_repair_ = offset();
        at_ = static_cast<size_t>(scanner.position() - text_.data());
        return;
      } catch (const JsonScanner::OutOfText&) {
        if (ended_) throw Cut();
        fill();
      } catch (const JsonScanner::Fault& fault) {
        if (repairs) refuse(fault);
        repairs = true;
      }
    }
  }

  // The next character that is not a space, or 0 at the end.
  char peek();
  bool take(char c);

  // One value, which may be an array or an object of any size.
  void skip_value(int depth = 0);

  uint64_t offset() const { return dropped_ + at_; }

  // Where a piece with an unescaped quote starts.
  std::optional<uint64_t> first_repair() const { return first_repair_; }

 private:
  static constexpr size_t kUsualPieceBytes = 16 << 10;

  struct TooLong : Error {
    using Error::Error;
  };

  void fill();
  [[noreturn]] void refuse(const JsonScanner::Fault& fault) const;

  Source& source_;
  std::string text_;
  size_t at_ = 0, filled_ = 0;
  uint64_t dropped_ = 0;
  bool ended_ = false;
  std::optional<uint64_t> first_repair_;
};

}  // namespace igt
