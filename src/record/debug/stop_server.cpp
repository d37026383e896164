#include "record/debug/stop_server.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "base/bytes.h"
#include "base/clock.h"
#include "format/requests.h"

namespace igt::debug {
namespace {

constexpr size_t kLargestPacket = 256 << 20;
constexpr int64_t kAnswerPatienceNs = 10 * kSecond;

Board* map_board(int file) {
  const bool is_made = ftruncate(file, sizeof(Board)) == 0 &&
                       fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0;
  void* mapped = is_made ? mmap(nullptr, sizeof(Board), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                         : MAP_FAILED;
  if (mapped == MAP_FAILED) throw errno_error("cannot make shared memory for breakpoints");
  return static_cast<Board*>(mapped);
}

}  // namespace

void StoppedThread::order(Order order) const {
  send(line_.get(), &order, 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}

void StoppedThread::receive() {
  for (std::array<char, 1 << 16> piece; !is_closed_;) {
    const ssize_t got = recv(line_.get(), piece.data(), piece.size(), MSG_DONTWAIT);
    if (got < 0 && (errno == EAGAIN || errno == EINTR)) break;
    is_closed_ = got <= 0 || received_.size() > kLargestPacket;
    if (got > 0) received_.append(piece.data(), static_cast<size_t>(got));
  }
}

bool StoppedThread::is_gone() {
  receive();
  try {
    take_packet<std::vector<ListedObject>>(received_,
                                           kLargestPacket);  // an answer that came too late
  } catch (const Error&) {
    is_closed_ = true;
  }
  return is_closed_;
}

std::vector<ListedObject> StoppedThread::live_objects() {
  order(Order::kList);
  for (const int64_t until_ns = now_ns() + kAnswerPatienceNs; !is_closed_ && now_ns() < until_ns;) {
    pollfd ready{line_.get(), POLLIN, 0};
    poll(&ready, 1, 100);
    receive();
    if (auto objects = take_packet<std::vector<ListedObject>>(received_, kLargestPacket))
      return *objects;
  }
  throw Error("process " + std::to_string(pid) + " does not answer",
              "It has ended, or a signal has stopped it.");
}

StopServer::StopServer()
    : board_file_(memfd_create("igt-breakpoints", MFD_CLOEXEC | MFD_ALLOW_SEALING)),
      board_(map_board(board_file_.get()), [](Board* board) { munmap(board, sizeof *board); }) {}

void StopServer::add_to(std::vector<pollfd>& watched) const {
  listener_.add_to(watched);
  for (const StoppedThread& each : arriving_) watched.push_back({each.line_.get(), POLLIN, 0});
}

Fd StopServer::answer(pid_t pid, const Request& request) {
  if (request.version != kProtocolVersion) return {};
  if (request.kind == kBoardRequest) return Fd(fcntl(board_file_.get(), F_DUPFD_CLOEXEC, 0));
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return {};
  arriving_.emplace_back(pid, Fd(ends[0]));
  return Fd(ends[1]);
}

std::list<StoppedThread> StopServer::take_arrivals() {
  listener_.serve([&](pid_t pid, const Request& request) { return answer(pid, request); });
  std::list<StoppedThread> arrived;
  arriving_.remove_if([&](StoppedThread& each) {
    each.receive();
    try {
      auto call = take_packet<StoppedCall>(each.received_, kLargestPacket);
      if (!call) return each.is_closed_;
      each.call = std::move(*call);
    } catch (const Error&) {
      return true;
    }
    arrived.push_back(std::move(each));
    return true;
  });
  return arrived;
}

}  // namespace igt::debug
