#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "base/file.h"

struct event;
struct event_base;
struct evhttp;
struct evhttp_request;

namespace igt {

struct ListenAddress {
  std::string host = "127.0.0.1";
  uint16_t port = 0;  // 0: any that is free
};

struct HttpRequest {
  bool only_reads = false;  // GET or HEAD
  std::string host, path;
  std::map<std::string, std::string> query;
};

struct HttpResponse {
  int status = 200;
  std::string type, body;
  std::vector<std::pair<const char*, std::string>> headers = {};
};

// Serves from threads of its own. SIGPIPE must be ignored or blocked.
class HttpServer {
 public:
  using Handler = std::function<HttpResponse(const HttpRequest&)>;

  // Throws where it cannot listen. Up to `workers` requests are handled at once.
  HttpServer(const ListenAddress& address, size_t workers, Handler handler);
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  ~HttpServer();

  // As in a URL: "127.0.0.1:8000".
  const std::string& address() const { return address_; }

 private:
  template <class T>
  using Owned = std::unique_ptr<T, void (*)(T*)>;

  struct Exchange {
    evhttp_request* pending;  // only the loop's thread may touch it
    HttpRequest request;
    HttpResponse response;
  };

  void take(evhttp_request* pending);
  void work();
  void send_answers();

  Handler handler_;
  std::mutex mutex_;
  std::condition_variable asked_;
  std::deque<Exchange> questions_, answers_;
  bool stopping_ = false;

  Fd wake_;
  Owned<event_base> loop_;
  Owned<evhttp> server_;
  Owned<event> wake_event_;
  std::string address_;
  std::thread loop_thread_;
  std::vector<std::thread> workers_;
};

}  // namespace igt
