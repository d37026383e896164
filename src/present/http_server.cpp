#include "present/http_server.h"

#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/keyvalq_struct.h>
#include <event2/listener.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/eventfd.h>

#include <array>

#include "base/clock.h"
#include "base/error.h"
#include "base/strings.h"

namespace igt {
namespace {

constexpr int kIdleSeconds = 30;
constexpr int kHeaderLimit = 64 << 10, kBodyLimit = 1 << 10;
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
      // Its connections inherit this. Without it the end of a long answer waits for an ACK.
      setsockopt(listener.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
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

HttpRequest request_of(evhttp_request* pending) {
  const auto or_empty = [](const char* text) { return text != nullptr ? text : ""; };
  const evhttp_uri* uri = evhttp_request_get_evhttp_uri(pending);
  HttpRequest request{
      (evhttp_request_get_command(pending) & (EVHTTP_REQ_GET | EVHTTP_REQ_HEAD)) != 0,
      or_empty(evhttp_find_header(evhttp_request_get_input_headers(pending), "Host")),
      or_empty(evhttp_uri_get_path(uri)),
      {}};
  evkeyvalq query{};
  evhttp_parse_query_str(or_empty(evhttp_uri_get_query(uri)), &query);
  for (const evkeyval* each = query.tqh_first; each != nullptr; each = each->next.tqe_next)
    request.query[each->key] = each->value;
  evhttp_clear_headers(&query);
  return request;
}

void send(evhttp_request* pending, const HttpResponse& response) {
  evkeyvalq* headers = evhttp_request_get_output_headers(pending);
  evhttp_add_header(headers, "Content-Type", response.type.c_str());
  for (const auto& [name, value] : response.headers)
    evhttp_add_header(headers, name, value.c_str());
  if (evhttp_request_get_command(pending) != EVHTTP_REQ_HEAD) {
    evbuffer_add(evhttp_request_get_output_buffer(pending), response.body.data(),
                 response.body.size());
  }
  evhttp_send_reply(pending, response.status, nullptr, nullptr);
}

}  // namespace

HttpServer::HttpServer(const ListenAddress& address, size_t workers, Handler handler)
    : handler_(std::move(handler)),
      wake_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)),
      loop_(event_base_new(), event_base_free),
      server_(loop_ ? evhttp_new(loop_.get()) : nullptr, evhttp_free),
      wake_event_(nullptr, event_free) {
  event_set_log_callback([](int, const char*) {});
  Fd listener = listen_on(address);
  address_ = address_of(listener.get());
  auto* bound = server_ ? evhttp_accept_socket_with_handle(server_.get(), listener.get()) : nullptr;
  if (bound == nullptr) throw errno_error("cannot start the server");
  listener.release();
  evconnlistener_set_error_cb(evhttp_bound_socket_get_listener(bound), rest_after_failed_accept);
  evhttp_set_allowed_methods(server_.get(), UINT16_MAX);  // the handler refuses them
  evhttp_set_timeout(server_.get(), kIdleSeconds);
  evhttp_set_max_headers_size(server_.get(), kHeaderLimit);
  evhttp_set_max_body_size(server_.get(), kBodyLimit);
  evhttp_set_gencb(
      server_.get(),
      [](evhttp_request* pending, void* self) { static_cast<HttpServer*>(self)->take(pending); },
      this);
  wake_event_.reset(event_new(
      loop_.get(), wake_.get(), EV_READ | EV_PERSIST,
      [](int, short, void* self) { static_cast<HttpServer*>(self)->send_answers(); }, this));
  if (!wake_ || !wake_event_ || event_add(wake_event_.get(), nullptr) != 0)
    throw Error("cannot start the server");
  loop_thread_ = std::thread([this] { event_base_dispatch(loop_.get()); });
  while (workers_.size() < workers) workers_.emplace_back([this] { work(); });
}

HttpServer::~HttpServer() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  asked_.notify_all();
  for (std::thread& worker : workers_) worker.join();
  eventfd_write(wake_.get(), 1);
  loop_thread_.join();
}

void HttpServer::take(evhttp_request* pending) {
  const std::lock_guard lock(mutex_);
  questions_.push_back({pending, request_of(pending), {}});
  asked_.notify_one();
}

void HttpServer::work() {
  std::unique_lock lock(mutex_);
  for (;;) {
    asked_.wait(lock, [&] { return stopping_ || !questions_.empty(); });
    if (stopping_) return;
    Exchange exchange = std::move(questions_.front());
    questions_.pop_front();
    lock.unlock();
    try {
      exchange.response = handler_(exchange.request);
    } catch (const std::exception& error) {
      exchange.response = {HTTP_INTERNAL, "text/plain; charset=utf-8", error.what()};
    }
    lock.lock();
    answers_.push_back(std::move(exchange));
    eventfd_write(wake_.get(), 1);
  }
}

// A request whose client has left stays valid until it is answered.
void HttpServer::send_answers() {
  eventfd_t ignored = 0;
  eventfd_read(wake_.get(), &ignored);
  const std::lock_guard lock(mutex_);
  for (const Exchange& each : std::exchange(answers_, {})) send(each.pending, each.response);
  if (stopping_) event_base_loopbreak(loop_.get());
}

}  // namespace igt
