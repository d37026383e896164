#pragma once

#include <list>
#include <memory>

#include "format/debug_messages.h"
#include "record/listener.h"

namespace igt::debug {

// A thread of the program that waits for orders. It goes on when this is destroyed.
class StoppedThread {
 public:
  StoppedThread(pid_t process, Fd line) : pid(process), line_(std::move(line)) {}

  void order(Order order) const;

  // Throws where the thread does not answer.
  std::vector<ListedObject> live_objects();

  bool is_gone();

  pid_t pid;
  StoppedCall call;

 private:
  friend class StopServer;

  void receive();

  Fd line_;
  std::string received_;
  bool is_closed_ = false;
};

// igt's end of format/debug_messages.h.
class StopServer {
 public:
  StopServer();

  // The value of kDebugVariable.
  std::string session() const { return listener_.session(); }

  Board& board() { return *board_; }

  void add_to(std::vector<pollfd>& watched) const;

  // Those that have described their calls since it was last asked.
  std::list<StoppedThread> take_arrivals();

 private:
  Fd answer(pid_t pid, const Request& request);

  Listener listener_;
  Fd board_file_;
  std::unique_ptr<Board, void (*)(Board*)> board_;
  std::list<StoppedThread> arriving_;
};

}  // namespace igt::debug
