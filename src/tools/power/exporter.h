#pragma once

#include "present/http_server.h"
#include "present/prometheus.h"

namespace igt {

// Serves the latest samples to Prometheus. A scrape reads no sensor.
class Exporter {
 public:
  // Throws where it cannot listen. The sensors must outlive it.
  Exporter(const ListenAddress& address, const Sensors& sensors, int64_t interval_ns);

  std::string url() const { return "http://" + server_.address() + "/metrics"; }
  void add(const PowerSample& sample);

 private:
  HttpResponse answer(const HttpRequest& request);

  const int64_t stale_after_ns_;
  std::mutex mutex_;
  std::vector<CardStatus> cards_;
  int64_t latest_ns_ = 0;
  HttpServer server_;
};

}  // namespace igt
