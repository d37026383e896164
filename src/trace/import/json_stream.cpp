#include "trace/import/json_stream.h"

#include <fmt/core.h>

#include "base/strings.h"

namespace igt {
namespace {

constexpr size_t kReadBytes = 256 << 10;  // it stays in the processor's cache
constexpr size_t kPieceByteLimit = 16 << 20;
constexpr int kDeepestLongValue = 8;  // each level reads the start of it again

}  // namespace

JsonStream::JsonStream(Source& source) : source_(source) {
  fill();
  at_ = text_.size() - without_byte_order_mark(text_).size();
}

// What is held doubles, so a long piece is not parsed many times.
void JsonStream::fill() {
  const size_t held = filled_ - at_;
  if (held >= kPieceByteLimit) {
    throw TooLong(fmt::format("the event or string at byte {} takes over 16 MiB", offset()),
                  "Remove it, or check that its quotes and brackets are closed.");
  }
  std::memmove(text_.data(), text_.data() + at_, held);
  dropped_ += std::exchange(at_, 0);
  const size_t wanted = std::min(std::max(kReadBytes, held), kPieceByteLimit - held);
  text_.resize(std::max(text_.size(), held + wanted + JsonScanner::kPadding));
  const size_t got = source_.read(&text_[held], wanted);
  ended_ = got < wanted;
  filled_ = held + got;
  std::memset(&text_[filled_], 0, JsonScanner::kPadding);
}

char JsonStream::peek() {
  for (;; fill()) {
    while (at_ < filled_ && static_cast<unsigned char>(text_[at_]) <= ' ') ++at_;
    if (at_ < filled_ || ended_) return text_[at_];
  }
}

bool JsonStream::take(char c) {
  if (peek() != c) return false;
  ++at_;
  return true;
}

void JsonStream::skip_value(int depth) {
  const bool is_object = take('{');
  if (!is_object && !take('[')) return read([](JsonScanner& json) { json.value(); });
  while (!take(is_object ? '}' : ']')) {
    try {
      read([&](JsonScanner& json) {
        if (is_object) json.key();
        json.value();
      });
    } catch (const TooLong&) {
      if (depth == kDeepestLongValue) throw;
      if (is_object) read([](JsonScanner& json) { json.key(); });
      skip_value(depth + 1);
    }
    take(',');
  }
}

void JsonStream::refuse(const JsonScanner::Fault& fault) const {
  const uint64_t place = dropped_ + static_cast<uint64_t>(fault.at - text_.data());
  const std::string& damage = source_.damage();
  throw Error(fmt::format("it is not valid JSON at byte {}{}: {}", place,
                          source_.is_compressed() ? " of its content" : "", fault.what),
              damage.empty() ? "Correct it there, or write the trace again."
                             : "Copy it again: " + damage + ".");
}

}  // namespace igt
