#pragma once

#include <atomic>
#include <chrono>
#include <future>
#include <thread>

namespace igt {

// Counts up for as long as this lives and igt is not stopped, whatever igt's other threads do.
class Heartbeat {
 public:
  explicit Heartbeat(std::atomic<uint64_t>& beats)
      : thread_([&beats, ended = ending_.get_future()] {
          while (ended.wait_for(std::chrono::milliseconds(200)) == std::future_status::timeout)
            ++beats;
        }) {}
  Heartbeat(const Heartbeat&) = delete;
  Heartbeat& operator=(const Heartbeat&) = delete;
  ~Heartbeat() {
    ending_.set_value();
    thread_.join();
  }

 private:
  std::promise<void> ending_;
  std::thread thread_;
};

}  // namespace igt
