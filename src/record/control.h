// The socket over which 'igt ctl' reaches a recording igt. Each end checks who the other is.
#pragma once

#include <functional>
#include <list>

#include "base/file.h"

namespace igt {

enum class Order : char { kDescribe = 'l', kStart = 's', kStop = 'p', kDump = 'd' };

struct Description {
  pid_t igt = 0, program = 0;
  std::vector<pid_t> recorded;
  bool is_paused = false, is_attached = false;
  std::string user, keeps, command;

  template <class Visit>
  void fields(Visit& visit) {
    visit(program, recorded, is_paused, is_attached, keeps, command);
  }
};

struct Answer {
  Description state;
  std::string error, fix;  // empty where the order was carried out

  template <class Visit>
  void fields(Visit& visit) {
    visit(state, error, fix);
  }
};

class ControlServer {
 public:
  struct Client {
    Fd socket;
    int64_t deadline_ns;
    Order order = Order::kDescribe;
    Fd file{};  // for a dump

    void answer(Answer answer) const;
  };

  // It listens under this process's id. Throws where it cannot.
  ControlServer();

  // The next order of this user or root. It never waits.
  std::optional<Client> next();

 private:
  Fd socket_;
  std::list<Client> clients_;
};

// The ids of the igt processes that listen.
std::vector<pid_t> control_servers();

// Nothing where that igt is gone or is another user's. Throws where it does not answer.
std::optional<Answer> send_order(pid_t igt, Order order, int file = -1);

}  // namespace igt
