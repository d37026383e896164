#include "record/control.h"

#include <poll.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/packet.h"
#include "base/process.h"
#include "base/strings.h"
#include "format/session_socket.h"

namespace igt {
namespace {

constexpr std::string_view kPrefix = "igt-ctl-";
constexpr size_t kControllerCap = 32, kAnswerLimit = 64 << 10, kLongestText = 4096;
constexpr size_t kPidsListed = 4096;
constexpr int64_t kOrderPatienceNs = 5 * kSecond;

std::string name_for(pid_t igt) { return std::string(kPrefix) + std::to_string(igt); }
pid_t to_pid(const std::string& text) {
  return static_cast<pid_t>(std::strtol(text.c_str(), nullptr, 10));
}

std::optional<ucred> peer_of(int socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 ? std::optional(peer)
                                                                        : std::nullopt;
}

bool may_control(uid_t user, uid_t owner) { return user == 0 || user == owner; }

}  // namespace

void ControlServer::Client::answer(Answer answer) const {
  Description& state = answer.state;
  state.recorded.resize(std::min(state.recorded.size(), kPidsListed));
  state.command.resize(std::min(state.command.size(), kLongestText));
  const std::string text = packet_of(std::move(answer));
  send(socket.get(), text.data(), text.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
}

ControlServer::ControlServer() : socket_(listen_on(name_for(getpid()))) {}

std::optional<ControlServer::Client> ControlServer::next() {
  for (size_t tries = clients_.size(); tries < kControllerCap; ++tries) {
    Fd socket(accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (!socket) break;
    if (const auto peer = peer_of(socket.get()); peer && may_control(peer->uid, geteuid()))
      clients_.push_back({std::move(socket), now_ns() + kOrderPatienceNs});
  }
  clients_.remove_if([](const Client& client) { return now_ns() > client.deadline_ns; });
  for (auto each = clients_.begin(); each != clients_.end(); ++each) {
    auto taken = take_descriptor(each->socket.get());
    if (!taken) continue;
    Client client{std::move(each->socket), 0, Order{taken->first}, std::move(taken->second)};
    clients_.erase(each);
    return client;
  }
  return std::nullopt;
}

std::vector<pid_t> control_servers() {
  std::vector<pid_t> pids;
  for (const std::string& name : sockets_named(std::string(kPrefix)))
    pids.push_back(to_pid(name.substr(kPrefix.size())));
  std::sort(pids.begin(), pids.end());
  return pids;
}

std::optional<Answer> send_order(pid_t igt, Order order, int file) {
  const Fd link = connect_to(name_for(igt));
  const auto peer = link ? peer_of(link.get()) : std::nullopt;
  if (!peer || peer->pid != igt || !may_control(geteuid(), peer->uid) ||
      !send_descriptor(link.get(), file, static_cast<char>(order))) {
    return std::nullopt;
  }
  pollfd ready{link.get(), POLLIN, 0};
  const int patience_ms = order == Order::kDescribe ? 5'000
                          : order == Order::kDump   ? 600'000
                                                    : 60'000;
  if (TEMP_FAILURE_RETRY(poll(&ready, 1, patience_ms)) != 1) {
    throw Error("igt process " + std::to_string(igt) + " does not answer",
                "If it is stopped, continue it.");
  }
  std::string text(kAnswerLimit, '\0');
  text.resize(
      static_cast<size_t>(std::max<ssize_t>(recv(link.get(), text.data(), text.size(), 0), 0)));
  std::optional<Answer> answer;
  try {
    answer = take_packet<Answer>(text, kAnswerLimit);
  } catch (const Error&) {
    return std::nullopt;  // it is of another release
  }
  if (!answer) return std::nullopt;
  answer->state.igt = igt;
  answer->state.user = user_name(peer->uid);
  answer->state.recorded.insert(answer->state.recorded.begin(), answer->state.program);
  return answer;
}

}  // namespace igt
