#include "remote/link.h"

#include <fcntl.h>

#include "base/error.h"
#include "base/packet.h"

namespace igt::remote {
namespace {

constexpr size_t kLongestPacket = 32 << 20;

bool is_passing(ssize_t result) { return result < 0 && (errno == EAGAIN || errno == EINTR); }

}  // namespace

Link::Link(Fd in, Fd out) : in_(std::move(in)), out_(std::move(out)) {
  for (const int fd : {in_.get(), out_.get()}) fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK);
}

void Link::send(const Packet& packet) { unsent_ += packet_of(packet); }

bool Link::pump(int patience_ms, const std::vector<int>& also) {
  std::vector<pollfd> watched{{in_.get(), POLLIN, 0},
                              {unsent_.empty() ? -1 : out_.get(), POLLOUT, 0}};
  for (const int fd : also) watched.push_back({fd, POLLIN, 0});
  if (poll(watched.data(), watched.size(), patience_ms) <= 0) return true;
  if (watched[1].revents != 0) {
    const ssize_t sent = write(out_.get(), unsent_.data(), unsent_.size());
    // After a failure, what the other side said last is still to be read.
    if (!is_passing(sent))
      unsent_.erase(0, sent >= 0 ? static_cast<size_t>(sent) : std::string::npos);
  }
  if (watched[0].revents == 0) return true;
  const size_t before = unread_.size();
  unread_.resize(before + kPieceBytes);
  const ssize_t got = read(in_.get(), &unread_[before], kPieceBytes);
  const bool is_open = got > 0 || is_passing(got);
  unread_.resize(before + static_cast<size_t>(std::max<ssize_t>(got, 0)));
  return is_open;
}

std::optional<Packet> Link::next() {
  try {
    auto packet = take_packet<Packet>(unread_, kLongestPacket);
    if (packet && (packet->kind > Packet::kRefused || packet->number < 0)) throw Error("no packet");
    return packet;
  } catch (const Error&) {
    throw Error("something else wrote to the connection",
                "Check that nothing that the login shell starts goes on printing.");
  }
}

std::optional<std::string> Link::next_line() {
  const size_t end = unread_.find('\n');
  if (end == std::string::npos) return std::nullopt;
  std::string line = unread_.substr(0, end);
  unread_.erase(0, end + 1);
  return line;
}

}  // namespace igt::remote
