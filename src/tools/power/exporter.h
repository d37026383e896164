#pragma once

#include <memory>
#include <mutex>
#include <thread>

#include "base/file.h"
#include "present/prometheus.h"

struct event;
struct event_base;
struct evhttp;
struct evhttp_request;

namespace igt {

struct ListenAddress {
  std::string host = "127.0.0.1";
  uint16_t port = 0;  // 0: any that is free
};

// Serves the latest samples to Prometheus, from a thread of its own. A scrape reads no sensor.
class Exporter {
 public:
  // Throws where it cannot listen. The sensors must outlive it.
  Exporter(const ListenAddress& address, const Sensors& sensors, int64_t interval_ns);
  Exporter(const Exporter&) = delete;
  Exporter& operator=(const Exporter&) = delete;
  ~Exporter();

  const std::string& url() const { return url_; }
  void add(const PowerSample& sample);

 private:
  template <class T>
  using Owned = std::unique_ptr<T, void (*)(T*)>;

  void answer(evhttp_request* request);

  const int64_t stale_after_ns_;
  std::mutex mutex_;
  std::vector<CardStatus> cards_;
  int64_t latest_ns_ = 0;

  Pipe stop_ = make_pipe();
  Owned<event_base> loop_;
  Owned<evhttp> server_;
  Owned<event> stop_event_;
  std::string url_;
  std::thread thread_;
};

}  // namespace igt
