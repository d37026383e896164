#include "format/session_socket.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <cstring>

#include "base/clock.h"
#include "base/error.h"

namespace igt {
namespace {

constexpr int kAnswerSeconds = 10;

struct Address {
  sockaddr_un address{AF_UNIX, {}};
  socklen_t length;

  explicit Address(const std::string& name)
      : length(
            static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 +
                                   name.copy(address.sun_path + 1, sizeof address.sun_path - 1))) {}
  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&address); }
};

// One byte, with room for one descriptor.
struct Envelope {
  char byte = 0;
  iovec data{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr message{nullptr, 0, &data, 1, control.data(), control.size(), 0};
};

Fd receive_descriptor(int socket) {
  const int64_t deadline_ns = now_ns() + kAnswerSeconds * kSecond;
  pollfd ready{socket, POLLIN, 0};
  while (poll(&ready, 1, 100) <= 0) {
    if (now_ns() > deadline_ns) return {};
  }
  Envelope envelope;
  if (recvmsg(socket, &envelope.message, MSG_CMSG_CLOEXEC | MSG_DONTWAIT) <= 0) return {};
  const cmsghdr* header = CMSG_FIRSTHDR(&envelope.message);
  if (header == nullptr || header->cmsg_type != SCM_RIGHTS) return {};
  int descriptor = -1;
  std::memcpy(&descriptor, CMSG_DATA(header), sizeof descriptor);
  return Fd(descriptor);
}

}  // namespace

Fd listen_on(const std::string& name) {
  Fd listener(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  const Address address(name);
  if (!listener || bind(listener.get(), address.get(), address.length) != 0 ||
      listen(listener.get(), 4096) != 0) {
    throw errno_error("cannot open a Unix socket", "The sandbox must allow AF_UNIX sockets.");
  }
  return listener;
}

bool send_descriptor(int socket, int descriptor) {
  Envelope envelope;
  cmsghdr* header = CMSG_FIRSTHDR(&envelope.message);
  header->cmsg_level = SOL_SOCKET;
  header->cmsg_type = SCM_RIGHTS;
  header->cmsg_len = CMSG_LEN(sizeof descriptor);
  std::memcpy(CMSG_DATA(header), &descriptor, sizeof descriptor);
  return sendmsg(socket, &envelope.message, MSG_NOSIGNAL | MSG_DONTWAIT) == 1;
}

Fd ask_recorder(const std::string& session, Request request) {
  const size_t colon = session.find(':');
  if (colon == std::string::npos) return {};
  session.copy(request.token.data(), request.token.size(), colon + 1);
  const Fd link(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0));
  if (!link) return {};
  const timeval limit{kAnswerSeconds, 0};
  setsockopt(link.get(), SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
  const Address address(session.substr(0, colon));
  if (TEMP_FAILURE_RETRY(connect(link.get(), address.get(), address.length)) != 0 ||
      TEMP_FAILURE_RETRY(send(link.get(), &request, sizeof request, MSG_NOSIGNAL)) < 0) {
    return {};
  }
  return receive_descriptor(link.get());
}

}  // namespace igt
