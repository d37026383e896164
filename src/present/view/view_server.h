#pragma once

#include "present/http_server.h"
#include "present/view/documents.h"

namespace igt {

// Serves the page and its answers on loopback, to whoever has the URL.
class ViewServer {
 public:
  // The documents must outlive it. Port 0 is any that is free.
  ViewServer(Documents& documents, uint16_t port);

  std::string url() const { return "http://" + server_.address() + prefix_; }
  std::string port() const { return server_.address().substr(server_.address().rfind(':') + 1); }

 private:
  HttpResponse answer(const HttpRequest& request);

  Documents& documents_;
  const std::string prefix_;  // the token between slashes
  const std::string policy_;
  HttpServer server_;
};

}  // namespace igt
