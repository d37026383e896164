#include "record/recorder.h"

#include "record/stream_decoder.h"

namespace igt {
namespace {

class RecordedProcess final : public RingSink {
 public:
  RecordedProcess(Recording& recording, DeviceRegistry& devices, CounterHub& counters,
                  Process process)
      : recording_(recording),
        counters_(counters),
        process_(std::move(process)),
        decoder_(recording, devices, counters, process_.id, now_ns()) {
    recording_.add(process_);
  }

  void before_messages() override { decoder_.set_time(now_ns()); }

  void after_messages(RingControl& control) override {
    decoder_.retry_waiting_work(false);
    if (counters_.polls_for_others()) control.polls_for_others = 1;
  }

  void on_message(Message type, std::string_view record) override {
    decoder_.on_message(type, record);
  }

  void count(Counter counter, int64_t amount) override { recording_.count(counter, amount); }

  void finish(Ending ending, int64_t ended_ns) override {
    decoder_.finish(ended_ns);
    process_.ending = ending;
    if (ended_ns == 0) recording_.count(Counter::kUnfinishedProcesses);
    recording_.add(process_);
  }

  const RangeTracker& ranges() const { return decoder_.ranges(); }

 private:
  Recording& recording_;
  CounterHub& counters_;
  Process process_;
  StreamDecoder decoder_;
};

}  // namespace

Recorder::Recorder(Recording& recording, Signals& signals, const RecorderOptions& options,
                   Exporter exporter)
    : Watcher(signals, options.wait_for_all),
      recording_(recording),
      options_(options),
      exporter_(std::move(exporter)),
      counters_(recording, options.counters),
      devices_(recording) {}

std::unique_ptr<RingSink> Recorder::make_sink(Process process) {
  const size_t known = recording_.catalog().processes().size();
  if (known + 1 >= kIdLimit / 4) throw Error("a recording holds at most 262,143 processes");
  process.id = static_cast<uint32_t>(known + 1);
  return std::make_unique<RecordedProcess>(recording_, devices_, counters_, std::move(process));
}

void Recorder::finish_counters() {
  counters_.finish();
  recording_.flush();
}

void Recorder::flush(bool hurry) {
  counters_.advance(now_ns(), hurry);
  recording_.flush([&] {
    std::vector<OpenRange> open;
    rings().for_each_sink([&](const RingSink& sink) {
      static_cast<const RecordedProcess&>(sink).ranges().append_open_ranges(open);
    });
    return open;
  });
}

void Recorder::tick() {
  flush(false);
  if (on_tick) on_tick();
}

Fd Recorder::export_file(const std::string& extension) {
  flush(true);
  return memory_file_with(exporter_(extension));
}

int Recorder::record(Program& program, uint16_t run, int64_t start_ns) {
  CollectSettings& collect = options_.collect;
  collect.counters.run_start_ns = start_ns;
  collect.window_start_ns = options_.delay_ns > 0 ? start_ns + options_.delay_ns : 0;
  if (options_.duration_ns) {
    collect.window_end_ns = start_ns + options_.delay_ns + *options_.duration_ns;
  }
  Run row{start_ns, 0, run, static_cast<uint32_t>(program.pid()), 0, 0};
  recording_.add(row);
  recording_.begin_run(run);

  const Ended ended = follow(program, collect);
  row.duration_ns = ended.time_ns - start_ns;
  row.exit_status = static_cast<uint32_t>(ended.status);
  row.ended = Run::kEnded;
  recording_.add(row);
  recording_.flush();
  return ended.status;
}

}  // namespace igt
