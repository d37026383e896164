#include "record/listener.h"

#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <algorithm>
#include <random>

#include "base/bytes.h"
#include "base/clock.h"
#include "format/requests.h"
#include "format/session_socket.h"

namespace igt {
namespace {

constexpr size_t kClientCap = 128;  // well under the usual limit on descriptors
constexpr int64_t kRequestPatienceNs = 10 * kSecond;

std::string random_hex() {
  std::random_device source;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", source(), source(), source(), source());
}

}  // namespace

Listener::Listener()
    : name_("igt-" + random_hex()),
      token_(random_hex()),
      sockets_{listen_on(name_), listen_at({name_, SocketAddress::kFile})} {
  // A process may change its user, and the token is what keeps strangers out.
  if (sockets_[1]) chmod(SocketAddress(name_, SocketAddress::kFile).path(), 0666);
}

Listener::~Listener() {
  if (sockets_[1]) unlink(SocketAddress(name_, SocketAddress::kFile).path());
}

void Listener::add_to(std::vector<pollfd>& watched) const {
  for (const Fd& socket : sockets_) {
    if (clients_.size() < kClientCap) watched.push_back({socket.get(), POLLIN, 0});
  }
  for (const Client& client : clients_) watched.push_back({client.socket.get(), POLLIN, 0});
}

void Listener::serve(const std::function<Fd(pid_t, const Request&)>& answer) {
  for (const Fd& listening : sockets_) {
    while (listening && clients_.size() < kClientCap) {
      Fd socket(accept4(listening.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
      if (!socket) break;
      clients_.push_back({std::move(socket), now_ns() + kRequestPatienceNs});
    }
  }
  const auto served = [&](const Client& client) {
    const int socket = client.socket.get();
    Request request;
    const ssize_t size = recv(socket, &request, sizeof request, 0);
    if (size < 0 && errno == EAGAIN) return now_ns() > client.deadline_ns;
    ucred peer{};
    socklen_t peer_size = sizeof peer;
    if (size == sizeof request && text_in(request.token) == token_ &&
        getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &peer_size) == 0) {
      if (const Fd file = answer(peer.pid, request)) send_descriptor(socket, file.get());
    }
    return true;
  };
  clients_.erase(std::remove_if(clients_.begin(), clients_.end(), served), clients_.end());
}

}  // namespace igt
