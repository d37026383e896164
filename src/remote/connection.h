#pragma once

#include "remote/link.h"
#include "remote/remote.h"

namespace igt::remote {

// One run of ssh, with igt at its other end.
class Connection {
 public:
  Connection(const std::string& tool, const RemoteOptions& options, bool quiet);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  // Copies igt over where that host lacks it. False where ssh ended first, or `stop` became
  // readable. Throws where there is no build for that host.
  bool open(int stop);

  // Of ssh, once it has closed the link.
  int exit_status();

  Link& link() { return *link_; }

 private:
  const std::string& tool_;
  const RemoteOptions& options_;
  const bool quiet_;
  pid_t ssh_ = 0;
  std::optional<Link> link_;
};

}  // namespace igt::remote
