#pragma once

#include <poll.h>
#include <sys/types.h>

#include <functional>
#include <string>
#include <vector>

#include "base/file.h"
#include "format/messages.h"
#include "format/requests.h"

namespace igt {

// Takes the requests of collectors. It never waits for one of them.
class Listener {
 public:
  Listener();
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener();

  // The value of kSessionVariable.
  std::string session() const { return name_ + ":" + token_; }

  void add_to(std::vector<pollfd>& watched) const;

  // `answer` gives the descriptor to send back, or none to refuse.
  void serve(const std::function<Fd(pid_t, const Request&)>& answer);

 private:
  struct Client {
    Fd socket;
    int64_t deadline_ns;
  };

  const std::string name_;
  const std::string token_;
  const std::array<Fd, 2> sockets_;  // the second is a file, for other network namespaces
  std::vector<Client> clients_;
};

}  // namespace igt
