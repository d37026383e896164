#include "record/recorder.h"

#include "base/strings.h"
#include "format/collect_settings.h"
#include "format/gpu_errors.h"
#include "format/rank.h"
#include "record/decode/stream_decoder.h"

namespace igt {
namespace {

constexpr int64_t kLongestAnswerNs = 30 * kSecond;

class RecordedProcess final : public RingSink {
 public:
  RecordedProcess(Recording& recording, DeviceRegistry& devices, CounterHub& counters,
                  FrameIds& frames, KernelBuilds& builds, Process process)
      : recording_(recording),
        counters_(counters),
        process_(std::move(process)),
        decoder_(recording, devices, counters, frames, builds, process_.id, now_ns()) {
    recording_.add(process_);
  }

  void before_messages() override { decoder_.set_time(now_ns()); }

  void after_messages(RingControl& control) override {
    decoder_.retry_waiting_work(false);
    if (counters_.samples_for_others()) control.samples_for_others = 1;
  }

  void on_message(Message type, std::string_view record) override {
    if (type != Message::kRank) return decoder_.on_message(type, record);
    const Rank rank = record.size() >= sizeof(Rank) ? ByteReader(record).read<Rank>() : Rank();
    if (!rank.is_possible()) return recording_.count(LossStat::kBadRecords);
    process_.rank = rank.number;
    process_.ranks = rank.count;
    recording_.add(process_);
    decoder_.on_rank();
  }

  void count(LossStat loss, int64_t amount) override { recording_.count(loss, amount); }

  void finish(Ending ending, int64_t ended_ns) override {
    decoder_.finish(ended_ns);
    // Work that finished unreported would look like none.
    const bool heard_all = recording_.counted(LossStat::kRingFull) == 0 &&
                           recording_.counted(LossStat::kDriverDropped) == 0;
    const auto stalled_ns = decoder_.stall().stalled_ns(ended_ns != 0 ? ended_ns : now_ns());
    if (stalled_ns && heard_all && ending != Ending::kSurvived &&
        !recording_.catalog().fact(fact::kAttachedPid))
      recording_.state(fact::kGpuStalledNs.of(process_.pid), stalled_ns);
    name_suspects();
    process_.ending = ending;
    if (ended_ns == 0 && (decoder_.may_have_used_gpu() || ending == Ending::kSurvived))
      recording_.count(LossStat::kUnfinishedProcesses);
    recording_.add(process_);
  }

  const RangeTracker& ranges() const { return decoder_.ranges(); }
  const Process& process() const { return process_; }
  StackTable& stacks() { return decoder_.stacks(); }

 private:
  void name_suspects() {
    const StallWatch& stall = decoder_.stall();
    const Catalog& catalog = recording_.catalog();
    if (!stall.has_untimed() && catalog.fact(fact::kGpuStopped.of(process_.pid)).empty()) return;
    const auto call = stall.opaque_call();
    if (call && contains(catalog.name(*call), "Graph")) recording_.count(LossStat::kMissingWork);
    std::vector<std::string> suspects{call ? catalog.name(*call) : ""};
    for (const NameId name : stall.early_kernels()) suspects.push_back(catalog.name(name));
    recording_.state(fact::kGpuSuspects.of(process_.pid), suspects);
  }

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
      signals_(signals),
      options_(options),
      exporter_(std::move(exporter)),
      counters_(recording, options.counters),
      devices_(recording) {
  if (options.sampling) sampler_.emplace(recording, frames_, *options.sampling);
}

std::unique_ptr<RingSink> Recorder::make_sink(Process process) {
  const size_t known = recording_.catalog().processes().size();
  if (known + 1 >= kIdLimit / 4) throw Error("a recording holds at most 262,143 processes");
  process.id = static_cast<uint32_t>(known + 1);
  return std::make_unique<RecordedProcess>(recording_, devices_, counters_, frames_, builds_,
                                           std::move(process));
}

void Recorder::finish_counters() {
  counters_.finish();
  recording_.flush();
}

void Recorder::flush(bool hurry) {
  counters_.advance(now_ns(), hurry);
  if (sampler_) sampler_->hand_over();
  recording_.flush([&] { return open_ranges(); });
}

void Recorder::catch_up() {
  rings().drain();
  flush(true);
}

std::vector<OpenRange> Recorder::open_ranges() const {
  std::vector<OpenRange> open;
  rings().for_each_sink([&](const RingSink& sink) {
    static_cast<const RecordedProcess&>(sink).ranges().append_open_ranges(open);
  });
  return open;
}

std::map<uint32_t, pid_t> Recorder::processes() const {
  std::map<uint32_t, pid_t> pids;
  rings().for_each_sink([&](const RingSink& sink) {
    const Process& process = static_cast<const RecordedProcess&>(sink).process();
    pids.emplace(process.id, process.pid);
  });
  return pids;
}

std::vector<SourceFrame> Recorder::stack_of(pid_t pid, uint32_t id) {
  std::vector<SourceFrame> frames;
  rings().for_each_sink([&](RingSink& sink) {
    auto& each = static_cast<RecordedProcess&>(sink);
    if (static_cast<pid_t>(each.process().pid) == pid) frames = each.stacks().resolve(id).frames;
  });
  return frames;
}

void Recorder::end_pause(int64_t time_ns) {
  const int64_t since_ns = std::exchange(paused_since_ns_, {}).value_or(time_ns);
  if (time_ns > since_ns) recording_.add(Pause{since_ns, time_ns - since_ns});
}

void Recorder::set_paused(bool paused) {
  if (!paused) end_pause(now_ns());
  if (paused && !is_paused()) paused_since_ns_ = now_ns();
  rings().ask(paused);
}

void Recorder::after_step() {
  if (sampler_) {
    const int64_t time_ns = now_ns();
    const CollectSettings& collect = options_.collect;
    const bool wanted = !is_paused() && !recording_.muted() && time_ns >= collect.window_start_ns &&
                        time_ns < collect.window_end_ns;
    sampler_->watch(wanted ? processes() : std::map<uint32_t, pid_t>());
  }
  if (on_step) on_step();
}

void Recorder::end_run(Run row, int64_t time_ns) {
  if (sampler_) sampler_->rest();
  end_pause(time_ns);
  row.duration_ns = time_ns - row.start_ns;
  recording_.add(row);
  recording_.flush();
}

void Recorder::tick() {
  flush(false);
  if (on_tick) on_tick();
}

Fd Recorder::export_file(const std::string& extension) {
  if (!exporter_) return {};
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
  if (options_.starts_paused) paused_since_ns_ = start_ns;
  rings().ask(options_.starts_paused);

  const Ended ended = follow(program, collect);
  row.exit_status = static_cast<uint32_t>(ended.status);
  row.ended = Run::kEnded;
  end_run(row, ended.time_ns);
  return ended.status;
}

bool Recorder::follow_target(const Attachee& target, const std::function<bool()>& done,
                             int64_t timeout_ns) {
  return follow_until(options_.collect, [&] { return done() || !target.is_running(); }, timeout_ns);
}

void Recorder::enter(Attachee& target, const std::string& cupti) {
  set_paused(true);
  target.enter(session(), cupti);
  follow_target(
      target, [&] { return rings().is_listening(target.pid()) || signals_.interrupted(); },
      kLongestAnswerNs);
  if (!rings().is_listening(target.pid())) {
    throw Error(
        "cannot attach to process " + std::to_string(target.pid()) + ": " +
            (target.is_running() ? "its collector did not answer" : "it has ended"),
        target.is_running() ? "It may be ending, or its sandbox forbids Unix sockets." : "");
  }
  rings().keep_beating();
}

void Recorder::record(const Attachee& target, const std::function<void()>& on_start) {
  const auto answered = [&] { return has_answers(); };
  Run row{now_ns(), 0, 1, static_cast<uint32_t>(target.pid()), 0, Run::kNotEnded};
  recording_.add(row);
  recording_.begin_run(1);
  paused_since_ns_ = options_.starts_paused ? std::optional(row.start_ns) : std::nullopt;
  rings().ask(options_.starts_paused);
  follow_target(target, answered, kLongestAnswerNs);
  on_start();

  const auto is_over = [&] { return signals_.interrupted() || rings().is_deserted(); };
  follow_target(target, is_over, options_.duration_ns.value_or(INT64_MAX));
  const int64_t end_ns = now_ns();
  on_step = on_tick = {};
  set_paused(true);
  const bool has_answered = follow_target(target, answered, kLongestAnswerNs);
  if (rings().is_deserted()) {
    recording_.note(
        "The process stopped recording early, since igt stood still for several seconds, as after "
        "Ctrl-Z. Attach again");
  }
  has_answered && !rings().is_deserted() ? rings().leave_all() : rings().close_all();
  row.ended = Run::kEndedUnseen;
  end_run(row, end_ns);
}

}  // namespace igt
