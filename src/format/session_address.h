// Where a recorder listens. Nothing here allocates, so that the shim can use it after vfork.
#pragma once

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <string_view>

#include "format/messages.h"
#include "format/requests.h"
#include "format/session_variables.h"

namespace igt {

class SocketAddress {
 public:
  // An abstract name is seen only in its own network namespace, and a file only with its folder.
  enum Kind { kAbstract, kFile };

  SocketAddress(std::string_view name, Kind kind) {
    using std::string_view_literals::operator""sv;
    const std::string_view start = kind == kFile ? "/tmp/"sv : "\0"sv;
    const size_t count = std::min(name.size(), sizeof address_.sun_path - start.size() - 1);
    std::copy_n(name.begin(), count, std::copy(start.begin(), start.end(), address_.sun_path));
    length_ = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + start.size() + count);
  }

  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&address_); }
  socklen_t length() const { return length_; }
  const char* path() const { return address_.sun_path; }

 private:
  sockaddr_un address_{AF_UNIX, {}};
  socklen_t length_;
};

// Connects `link` to the recorder of `session`, which is a value of kSessionVariable, and sends
// the request with that session's token.
inline bool send_request(int link, std::string_view session, Request request) {
  const size_t colon = session.find(':');
  if (link < 0 || colon == std::string_view::npos) return false;
  std::copy_n(session.data() + colon + 1,
              std::min(session.size() - colon - 1, request.token.size()), request.token.data());
  session.remove_suffix(session.size() - colon);
  for (const auto kind : {SocketAddress::kAbstract, SocketAddress::kFile}) {
    const SocketAddress address(session, kind);
    if (TEMP_FAILURE_RETRY(connect(link, address.get(), address.length())) == 0)
      return TEMP_FAILURE_RETRY(send(link, &request, sizeof request, MSG_NOSIGNAL)) >= 0;
  }
  return false;
}

// For the requests that have no answer. It never waits, and leaves errno alone.
inline void tell_recorder(std::string_view session, RequestKind kind, std::string_view program) {
  const int saved_errno = errno;
  Request request;
  request.kind = kind;
  std::copy_n(program.begin(), std::min(program.size(), request.extension.size() - 1),
              request.extension.data());
  const int link = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  send_request(link, session, request);
  if (link >= 0) close(link);
  errno = saved_errno;
}

}  // namespace igt
