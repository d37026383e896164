#include "format/session_socket.h"

#include <poll.h>
#include <sys/socket.h>

#include <cstring>

#include "base/clock.h"
#include "base/error.h"
#include "base/strings.h"
#include "format/requests.h"

namespace igt {
namespace {

constexpr int kAnswerSeconds = 10;

// One byte, with room for one descriptor.
struct Envelope {
  char byte = 0;
  iovec data{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr message{nullptr, 0, &data, 1, control.data(), control.size(), 0};
};

Fd patient_socket() {
  Fd link(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0));
  const timeval limit{kAnswerSeconds, 0};
  setsockopt(link.get(), SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
  return link;
}

Fd receive_descriptor(int socket) {
  const int64_t deadline_ns = now_ns() + kAnswerSeconds * kSecond;
  pollfd ready{socket, POLLIN, 0};
  while (poll(&ready, 1, 100) <= 0) {
    if (now_ns() > deadline_ns) return {};
  }
  auto taken = take_descriptor(socket);
  return taken ? std::move(taken->second) : Fd();
}

}  // namespace

std::optional<std::pair<char, Fd>> take_descriptor(int socket) {
  Envelope envelope;
  if (recvmsg(socket, &envelope.message, MSG_CMSG_CLOEXEC | MSG_DONTWAIT) <= 0) return std::nullopt;
  const cmsghdr* header = CMSG_FIRSTHDR(&envelope.message);
  int descriptor = -1;
  if (header != nullptr && header->cmsg_type == SCM_RIGHTS)
    std::memcpy(&descriptor, CMSG_DATA(header), sizeof descriptor);
  return std::pair(envelope.byte, Fd(descriptor));
}

Fd connect_to(const std::string& name) {
  Fd link = patient_socket();
  const SocketAddress address(name, SocketAddress::kAbstract);
  const bool linked =
      link && TEMP_FAILURE_RETRY(connect(link.get(), address.get(), address.length())) == 0;
  return linked ? std::move(link) : Fd();
}

std::vector<std::string> sockets_named(const std::string& start) {
  std::vector<std::string> names;
  for (const std::string& line : split(read_file("/proc/net/unix").value_or(""), '\n')) {
    const size_t at = line.find(" @" + start);
    if (at != std::string::npos && contains(line, " 00010000 "))
      names.push_back(line.substr(at + 2));
  }
  return names;
}

bool is_listened_on(const std::string& name) {
  const auto names = sockets_named(name);
  return std::find(names.begin(), names.end(), name) != names.end();
}

Fd listen_at(const SocketAddress& address) {
  Fd listener(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  const bool listens = listener && bind(listener.get(), address.get(), address.length()) == 0 &&
                       listen(listener.get(), 4096) == 0;
  return listens ? std::move(listener) : Fd();
}

Fd listen_on(const std::string& name) {
  Fd listener = listen_at({name, SocketAddress::kAbstract});
  if (!listener)
    throw errno_error("cannot open a Unix socket", "The sandbox must allow AF_UNIX sockets.");
  return listener;
}

bool send_descriptor(int socket, int descriptor, char byte) {
  Envelope envelope;
  envelope.byte = byte;
  cmsghdr* header = CMSG_FIRSTHDR(&envelope.message);
  header->cmsg_level = SOL_SOCKET;
  header->cmsg_type = SCM_RIGHTS;
  header->cmsg_len = CMSG_LEN(sizeof descriptor);
  std::memcpy(CMSG_DATA(header), &descriptor, sizeof descriptor);
  if (descriptor < 0) envelope.message.msg_controllen = 0;
  return sendmsg(socket, &envelope.message, MSG_NOSIGNAL | MSG_DONTWAIT) == 1;
}

Fd ask_recorder(const std::string& session, Request request) {
  const Fd link = patient_socket();
  return send_request(link.get(), session, request) ? receive_descriptor(link.get()) : Fd();
}

}  // namespace igt
