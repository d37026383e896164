#include "record/stream_decoder.h"

#include <algorithm>

#include "base/clock.h"
#include "base/strings.h"
#include "format/validate.h"
#include "gpu/metrics/plan.h"

namespace igt {
namespace {

constexpr int64_t kClockSlackNs = 60 * kSecond;
constexpr int64_t kWaitForCallNs = 300 * kMillisecond;
constexpr size_t kWaitingCap = 1 << 16;
constexpr size_t kMeasurementCap = 1 << 14;
constexpr size_t kRecipeByteLimit = 2048;

void require(bool condition) {
  if (!condition) throw Error("impossible record");
}

}  // namespace

StreamDecoder::StreamDecoder(Recording& recording, DeviceRegistry& devices, CounterHub& counters,
                             FrameIds& frames, KernelBuilds& builds, uint32_t process,
                             int64_t earliest_ns)
    : recording_(recording),
      registry_(devices),
      counters_(counters),
      frames_(frames),
      builds_(builds),
      process_(process),
      earliest_ns_(earliest_ns),
      time_ns_(earliest_ns),
      ranges_(recording, process) {}

void StreamDecoder::on_message(Message type, std::string_view record) {
  try {
    dispatch(type, ByteReader(record));
  } catch (const Error&) {
    recording_.count(Counter::kBadRecords);
  }
}

void StreamDecoder::dispatch(Message type, ByteReader record) {
  require(record.rest().size() <= 2 * kTextLimit);
  switch (type) {
    case Message::kWork: return on_work(record.read<Work>());
    case Message::kUnfinished: return stall_.on_unfinished(record.read<Work>());
    case Message::kFunction: {
      auto function = record.read<FunctionMessage>();
      function.name = name(function.name);
      return builds_.add(function, process_);
    }
    case Message::kCall: return on_call(record.read<Call>());
    case Message::kMemoryEvent: return on_memory_event(record.read<MemoryEvent>());
    case Message::kFailedLaunch: return on_failed_launch(record.read<FailedLaunch>());
    case Message::kClockPair: return on_clock_pair(record.read<ClockPair>());
    case Message::kCode: return stacks_.on_code(record);
    case Message::kStack: return stacks_.on_stack(record);
    case Message::kName: {
      const uint32_t id = record.read<NameMessage>().id;
      require(id > kOtherName && id < NameMessage::kIdLimit);
      if (id >= names_.size()) names_.resize(id + 1);
      names_[id] = recording_.name_id(Recording::NameKind::kSymbol, record.rest());
      return;
    }
    case Message::kDevice: {
      const auto message = record.read<DeviceMessage>();
      require(message.id < DeviceMessage::kIdLimit);
      devices_[message.id].id = registry_.id_of(message, record.rest().substr(0, kDeviceTextLimit));
      return;
    }
    case Message::kRange: {
      const auto event = record.read<RangeMessage>();
      accept_times(event.time_ns, 0);
      const std::string_view domain = record.take(event.domain_bytes);
      return ranges_.on_event(event, domain, record.rest());
    }
    case Message::kThreadName: {
      const uint32_t thread = record.read<ThreadNameMessage>().thread;
      return ranges_.on_thread_name(thread, record.rest());
    }
    case Message::kFact: {
      const std::string key(record.take(record.read<FactMessage>().key_bytes));
      return recording_.fact(key, std::string(record.rest()));
    }
    case Message::kNote:
      record.read<NoteMessage>();
      return recording_.note(std::string(record.rest()));
    default: return dispatch_counters(type, record);
  }
}

void StreamDecoder::dispatch_counters(Message type, ByteReader record) {
  const auto read_for_device = [&](auto message) {
    message = record.read<decltype(message)>();
    message.device = device(message.device).id;
    return message;
  };
  switch (type) {
    case Message::kRecipe:
      record.read<RecipeMessage>();
      require(recipes_.size() < kMetricLimit && record.rest().size() < kRecipeByteLimit);
      return recipes_.push_back(parse_recipe(record.rest()));
    case Message::kPlan:
      return counters_.on_plan(read_for_device(PlanMessage()), std::exchange(recipes_, {}));
    case Message::kAbsence: {
      const auto message = read_for_device(AbsenceMessage());
      auto texts = split(record.rest().substr(0, kRecipeByteLimit), '\t');
      texts.resize(3);
      return counters_.on_absence({message.device, texts[0], texts[1], texts[2], 0},
                                  message.in_use != 0);
    }
    case Message::kSample: {
      const auto sample = read_for_device(SampleMessage());
      require(is_plausible(sample.start_ns) && sample.duration_ns >= 0 &&
              sample.duration_ns < kSecond);
      return counters_.on_sample(sample, record.rest());
    }
    case Message::kMeasurement: {
      const auto message = read_for_device(MeasurementMessage());
      accept_times(message.start_ns, message.duration_ns);
      require(measurements_.size() < kMeasurementCap);
      measurements_[message.correlation] = counters_.on_measurement(message, record.rest());
      return;
    }
    case Message::kStall: {
      auto stall = record.read<Stall>();
      require(is_valid(stall) && is_plausible(stall.start_ns));
      for (uint32_t* id : {&stall.function, &stall.file, &stall.reason}) *id = name(*id);
      return counters_.on_stall(stall);
    }
    default: require(false);
  }
}

bool StreamDecoder::is_plausible(int64_t host_ns) const {
  return host_ns > 0 && host_ns >= earliest_ns_ - kClockSlackNs &&
         host_ns <= time_ns_ + kClockSlackNs;
}

void StreamDecoder::accept_times(int64_t start_ns, int64_t duration_ns) {
  require(is_plausible(start_ns) && valid_duration(duration_ns) &&
          is_plausible(start_ns + duration_ns));
  last_event_ns_ = std::max(last_event_ns_, start_ns + duration_ns);
}

StreamDecoder::LocalDevice& StreamDecoder::device(uint32_t local) {
  require(local < DeviceMessage::kIdLimit);
  LocalDevice& known = devices_[local];
  // Memory can migrate to a device on which the process has no context.
  if (known.id == 0) known.id = registry_.id_of({local, local, Api::kNone, {}}, "(unknown device)");
  return known;
}

uint32_t StreamDecoder::stack(uint32_t local) {
  require(local < StackMessage::kIdLimit);
  const auto [known, is_new] = stack_ids_.try_emplace(local);
  if (is_new) known->second = frames_.id_of(stacks_.resolve(local).frames);
  return known->second;
}

void StreamDecoder::on_clock_pair(const ClockPair& pair) {
  require(is_valid(pair) && is_plausible(pair.host_ns));
  LocalDevice& local = device(pair.device);
  local = {registry_.add_clock_pair(local.id, pair), pair.host_ns - pair.source_ns};
}

void StreamDecoder::on_call(Call call) {
  accept_times(call.start_ns, call.duration_ns);
  call.process = process_;
  call.name = name(call.name);
  call.error = name(call.error);
  if (call.stack != 0) call.stack = stack(call.stack);
  call.scope = ranges_.on_call(call);
  if (call.category == Category::kLaunch || call.category == Category::kCopy) {
    linker(call.api).add(call);
  }
  if ((call.flags & Call::kManyWorks) != 0) stall_.on_opaque(call);
  if ((std::exchange(call.flags, 0) & Call::kListed) != 0) recording_.add(call);
}

void StreamDecoder::on_work(Work work) {
  require(work.bytes >= 0 && work.kind <= WorkKind::kLast);
  stall_.on_work(work);
  const LocalDevice& local = device(work.device);
  work.process = process_;
  work.device = local.id;
  work.name = name(work.name);
  if (has_feature(work.api, ApiTraits::kKernelBuilds) && work.kind == WorkKind::kKernel)
    builds_.identify(work);
  work.scope = work.stack = 0;
  work.flags &= ~(Work::kMeasured | Work::kReplayed);
  // Zero is a driver's way to say "no time", even where the device's clock began a moment ago.
  if (!work.timed() || work.start_ns == 0 || !is_valid(work) ||
      !is_plausible(work.start_ns + local.offset_ns) ||
      !is_plausible(end_of(work) + local.offset_ns)) {
    work.flags = (work.flags & ~Work::kBeforeLaunch) | Work::kUntimed;
    work.start_ns = std::clamp<int64_t>(time_ns_ - local.offset_ns, 0, kTimeLimitNs - 1);
    work.duration_ns = 0;
  } else {
    stall_.on_finished(work, end_of(work) + local.offset_ns);
  }
  if (work.correlation == 0) return add_unlinked(work);
  if (add_if_linked(work)) return;
  if (waiting_.size() == kWaitingCap) return add_unlinked(work);
  waiting_.push_back({work, time_ns_ + kWaitForCallNs});
}

bool StreamDecoder::add_if_linked(Work& work) {
  const Linker::Launch* launch = linker(work.api).claim(work.correlation);
  if (launch == nullptr) return false;
  work.scope = launch->scope;
  work.stack = launch->stack;
  if (work.timed()) stall_.on_finished_launch(launch->start_ns);
  const auto measurement = measurements_.empty() ? std::nullopt : take_measurement(work);
  if (measurement) {
    stall_.on_finished(work, end_of(work));
  } else if (!work.timed() && work.kind == WorkKind::kKernel && (work.flags & Work::kFailed) == 0) {
    stall_.on_untimed_kernel(work, launch->start_ns, (launch->flags & Call::kStartsEarly) != 0);
  }
  if (has_feature(work.api, ApiTraits::kUncheckedStart) && work.timed() && !measurement &&
      work.start_ns < launch->start_ns) {
    work.flags |= Work::kBeforeLaunch;
  }
  counters_.on_work(work, launch->flags, measurement ? &*measurement : nullptr);
  if ((launch->flags & Call::kKeepWork) != 0) add_work(work);
  return true;
}

// The driver gives no times for a launch whose counters are read, so a counter times it.
std::optional<Measurement> StreamDecoder::take_measurement(Work& work) {
  if (!has_feature(work.api, ApiTraits::kCounters) || work.kind != WorkKind::kKernel)
    return std::nullopt;
  auto entry = measurements_.extract(work.correlation);
  if (!entry) return std::nullopt;
  work.start_ns = entry.mapped().start_ns;
  work.duration_ns = entry.mapped().duration_ns;
  work.flags = (work.flags & ~Work::kUntimed) | Work::kMeasured;
  if (work.duration_ns == 0) work.flags |= Work::kUntimed;
  if ((entry.mapped().flags & Measurement::kReplayed) != 0) work.flags |= Work::kReplayed;
  return std::move(entry.mapped());
}

void StreamDecoder::add_unlinked(const Work& work) {
  const bool outside = (work.flags & Work::kOutsideWindow) != 0;
  counters_.on_work(work, outside ? 0 : Call::kKeepWork, nullptr);
  if (outside) return;
  if (work.kind != WorkKind::kMigration) {  // page faults cause these, not calls
    linker(work.api).count_unlinked();
    recording_.count(Counter::kUnlinkedWork);
  }
  add_work(work);
}

void StreamDecoder::add_work(const Work& work) {
  const bool failed = (work.flags & Work::kFailed) != 0;
  if (!work.timed() && !work.measured()) {
    const bool old_queue =
        has_feature(work.api, ApiTraits::kUntimedQueues) && recording_.catalog().fact("attached");
    recording_.count(failed      ? Counter::kFailedCommands
                     : old_queue ? Counter::kUntimedQueues
                                 : Counter::kUntimedWork);
  }
  if ((work.flags & Work::kBeforeLaunch) != 0) recording_.count(Counter::kBeforeLaunch);
  Work stored = work;
  stored.flags &= ~Work::kOutsideWindow;
  recording_.add(stored);
}

void StreamDecoder::retry_waiting_work(bool last) {
  const auto settle = [&](WaitingWork& waiting) {
    if (add_if_linked(waiting.work)) return true;
    if (!last && time_ns_ < waiting.until_ns) return false;
    add_unlinked(waiting.work);
    return true;
  };
  waiting_.erase(std::remove_if(waiting_.begin(), waiting_.end(), settle), waiting_.end());
}

void StreamDecoder::on_memory_event(MemoryEvent event) {
  accept_times(event.start_ns, 0);
  // Host memory has no device, whatever the driver puts there.
  const bool on_device = event.kind == MemoryKind::kDevice;
  event.device = on_device ? device(event.device).id : 0;
  require(is_valid(event));
  // What outlives its graph is reported a second time, and never as freed. The chunks behind it
  // have no address, and are the ones that count.
  const Linker::Launch* call = linker(Api::kCuda).find(event.correlation);
  if (call != nullptr && (call->flags & Call::kManyWorks) != 0 && event.address != 0) return;
  event.process = process_;
  allocated_ = true;
  recording_.add(event);
}

void StreamDecoder::on_failed_launch(FailedLaunch launch) {
  accept_times(launch.start_ns, 0);
  launch.process = process_;
  launch.name = name(launch.name);
  launch.call = name(launch.call);
  launch.error = name(launch.error);
  recording_.add(launch);
}

void StreamDecoder::finish(int64_t ended_ns) {
  for (const auto& [stream, work] : stall_.take_unfinished())
    on_message(Message::kWork, bytes_of(work));
  retry_waiting_work(true);
  for (const Linker& each : linkers_) recording_.count(Counter::kMissingWork, each.missing());
  const int64_t end_ns =
      is_plausible(ended_ns) ? std::max(ended_ns, last_event_ns_) : last_event_ns_;
  ranges_.finish(end_ns);
  if (!allocated_) return;
  MemoryEvent event;
  event.start_ns = end_ns;
  event.process = process_;
  event.action = MemoryAction::kEndProcess;
  recording_.add(event);
}

}  // namespace igt
