#include "tools/power/exporter.h"

#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <netdb.h>

#include <cstring>

#include "base/clock.h"
#include "base/error.h"
#include "base/strings.h"

namespace igt {
namespace {

constexpr int kIdleSeconds = 30;
constexpr int kHeaderLimit = 16 << 10;
constexpr int kBacklog = 64;

std::string text_of(const std::string& host, const std::string& port) {
  return (contains(host, ":") ? "[" + host + "]" : host) + ":" + port;
}

Fd listen_on(const ListenAddress& address) {
  const std::string port = std::to_string(address.port);
  const std::string what = "cannot serve on " + text_of(address.host, port);
  addrinfo wanted{};
  wanted.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (const int code = getaddrinfo(address.host.c_str(), port.c_str(), &wanted, &found);
      code != 0) {
    throw Error(what + ": " + gai_strerror(code),
                "Name an address of this machine, or 0.0.0.0 for all.");
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> list(found, freeaddrinfo);
  int failure = 0;
  for (const addrinfo* each = found; each != nullptr; each = each->ai_next) {
    Fd listener(socket(each->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    const int on = 1;
    if (listener && setsockopt(listener.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
        bind(listener.get(), each->ai_addr, each->ai_addrlen) == 0 &&
        listen(listener.get(), kBacklog) == 0) {
      return listener;
    }
    failure = errno;
  }
  throw Error(what + ": " + errno_text(failure),
              failure == EADDRINUSE || failure == EACCES
                  ? "Choose another port; 0 takes any that is free."
                  : "Name an address of this machine, or 0.0.0.0 for all.");
}

std::string address_of(int listener) {
  sockaddr_storage storage{};
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size = sizeof storage;
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  if (getsockname(listener, address, &size) != 0 ||
      getnameinfo(address, size, host.data(), host.size(), port.data(), port.size(),
                  NI_NUMERICHOST | NI_NUMERICSERV) != 0) {
    throw errno_error("cannot tell the server's address");
  }
  return text_of(host.data(), port.data());
}

// With no descriptor left, accept fails at once and for ever, and the loop would spin.
void rest_after_failed_accept(evconnlistener* /*listener*/, void* /*context*/) {
  sleep_ns(100 * kMillisecond);
}

}  // namespace

Exporter::Exporter(const ListenAddress& address, const Sensors& sensors, int64_t interval_ns)
    : stale_after_ns_(2 * interval_ns + 5 * kSecond),
      loop_(event_base_new(), event_base_free),
      server_(loop_ ? evhttp_new(loop_.get()) : nullptr, evhttp_free),
      stop_event_(nullptr, event_free) {
  for (const auto& sensor : sensors) cards_.push_back({&sensor->facts, {}, {}});
  event_set_log_callback([](int, const char*) {});
  Fd listener = listen_on(address);
  url_ = "http://" + address_of(listener.get()) + "/metrics";
  auto* bound = server_ ? evhttp_accept_socket_with_handle(server_.get(), listener.get()) : nullptr;
  if (bound == nullptr) throw errno_error("cannot start the server");
  listener.release();
  evconnlistener_set_error_cb(evhttp_bound_socket_get_listener(bound), rest_after_failed_accept);
  evhttp_set_allowed_methods(server_.get(), EVHTTP_REQ_GET | EVHTTP_REQ_HEAD);
  evhttp_set_timeout(server_.get(), kIdleSeconds);
  evhttp_set_max_headers_size(server_.get(), kHeaderLimit);
  evhttp_set_max_body_size(server_.get(), 0);
  evhttp_set_gencb(
      server_.get(),
      [](evhttp_request* request, void* self) { static_cast<Exporter*>(self)->answer(request); },
      this);
  stop_event_.reset(event_new(
      loop_.get(), stop_.read.get(), EV_READ,
      [](int, short, void* loop) { event_base_loopbreak(static_cast<event_base*>(loop)); },
      loop_.get()));
  if (!stop_event_ || event_add(stop_event_.get(), nullptr) != 0)
    throw Error("cannot start the server");
  thread_ = std::thread([this] { event_base_dispatch(loop_.get()); });
}

Exporter::~Exporter() {
  write_all(stop_.write.get(), "!");
  thread_.join();
}

void Exporter::add(const PowerSample& sample) {
  const std::lock_guard lock(mutex_);
  cards_[sample.sensor].row = sample.row;
  cards_[sample.sensor].usage = sample.usage;
  latest_ns_ = sample.end_ns;
}

void Exporter::answer(evhttp_request* request) {
  const char* path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
  const bool found = path != nullptr && std::strcmp(path, "/metrics") == 0;
  std::string body = "The readings are at /metrics.\n";
  if (found) {
    const std::lock_guard lock(mutex_);
    for (CardStatus& card : cards_) card.fresh = now_ns() - latest_ns_ < stale_after_ns_;
    body = prometheus_text(cards_);
  }
  evhttp_add_header(evhttp_request_get_output_headers(request), "Content-Type",
                    "text/plain; version=0.0.4; charset=utf-8");
  if (evhttp_request_get_command(request) != EVHTTP_REQ_HEAD) {
    evbuffer_add(evhttp_request_get_output_buffer(request), body.data(), body.size());
  }
  evhttp_send_reply(request, found ? HTTP_OK : HTTP_NOTFOUND, nullptr, nullptr);
}

}  // namespace igt
