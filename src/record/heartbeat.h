#pragma once

#include <atomic>
#include <chrono>
#include <future>
#include <thread>

namespace igt {

// Counts up for as long as this lives and igt is not stopped, whatever igt's other threads do.
class Pulse {
 public:
  explicit Pulse(std::atomic<uint64_t>& beats)
      : thread_([&beats, ended = ending_.get_future()] {
          while (ended.wait_for(std::chrono::milliseconds(200)) == std::future_status::timeout)
            ++beats;
        }) {}
  Pulse(const Pulse&) = delete;
  Pulse& operator=(const Pulse&) = delete;
  ~Pulse() {
    ending_.set_value();
    thread_.join();
  }

 private:
  std::promise<void> ending_;
  std::thread thread_;
};

}  // namespace igt
