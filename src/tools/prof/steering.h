#pragma once

#include <future>

#include "record/control.h"
#include "record/dump.h"
#include "tools/prof/options.h"

namespace igt {

// Carries out the orders of 'igt ctl', and writes the dumps that --keep-last makes by itself.
class Steering {
 public:
  // `make_dump` throws where there is nothing to make one of.
  using MakeDump = std::function<Dump(DumpEnding)>;

  Steering(const ProfOptions& options, Recording& recording, Recorder& recorder,
           MakeDump make_dump);

  // Own dumps go to that folder.
  void begin(const std::string& folder) { folder_ = folder; }
  void observe(const Rows& rows) { slow_.add(rows); }
  void step();
  void tick();

  // Waits for the dumps that are being written.
  void finish();

  // What made a dump due that was not written.
  const std::string& pending_reason() const { return pending_reason_; }

  std::function<void(const std::string&)> notify;

 private:
  // An order or a dump, which waits for the processes to hand over their records.
  struct Job {
    std::optional<ControlServer::Client> client;
    std::string reason;
    int64_t deadline_ns;
  };
  struct Writing {
    std::optional<ControlServer::Client> client;
    std::string path, reason;
    std::future<void> done;
  };

  Description describe() const;
  void take(ControlServer::Client client);
  void complete(Job job);
  void conclude(Writing& writing);
  void look_for_crashes();

  const ProfOptions& options_;
  Recording& recording_;
  Recorder& recorder_;
  const MakeDump make_dump_;
  std::optional<ControlServer> server_;
  SlowWatch slow_;
  std::string folder_, pending_reason_;
  std::vector<Job> jobs_;
  std::list<Writing> writings_;
  std::deque<std::string> own_dumps_;
  int dumps_made_ = 0;
  int64_t next_dump_ns_ = 0;
  std::map<uint32_t, pid_t> processes_;
};

}  // namespace igt
