// --mode inject: reads the counters of chosen launches, one at a time.
#include <cmath>

#include "base/clock.h"
#include "base/strings.h"
#include "collect/cuda/counters/kinds.h"
#include "collect/cuda/counters/range_session.h"
#include "collect/cuda/counters/schedule.h"
#include "collect/cuda/counters/selection.h"
#include "collect/cuda/decode.h"

namespace igt {
namespace {

struct DeviceState {
  uint32_t ordinal = 0;
  bool failed = false;
  std::string chip;
  Controls controls;
  Plan plan;
  std::optional<Schedule> schedule;
  std::unique_ptr<RangeSession> left_open;  // by a context that is gone
};

struct ContextState {
  DeviceState* device = nullptr;
  std::unique_ptr<RangeSession> session;
};

// The launch that this thread is inside.
struct Underway {
  enum class Hold { kNothing, kShared, kAlone };
  Hold hold = Hold::kNothing;
  bool selected = false;
  DeviceState* device = nullptr;  // these two only while counters are on
  RangeSession* session = nullptr;
  Schedule::Launch launch{};
  Schedule::Step step;
  uint32_t correlation = 0;
  int64_t began_ns = 0;
};
thread_local Underway underway;

class ExactCounters final : public Counters {
 public:
  ExactCounters(const Library& cupti, Stream& stream)
      : api_(cupti),
        stream_(stream),
        settings_(stream.settings.counters),
        selection_(settings_, environment_value(kKernelVariable)) {}

  void on_context(CUcontext context, uint32_t ordinal) override {
    const std::lock_guard lock(state_mutex_);
    devices_[ordinal].ordinal = ordinal;
    contexts_[context].device = &devices_[ordinal];
  }

  void on_context_end(CUcontext context) override {
    const std::lock_guard alone(launch_mutex_);
    const std::lock_guard lock(state_mutex_);
    const auto entry = contexts_.extract(context);
    if (!entry || !entry.mapped().session) return;
    ContextState& state = entry.mapped();
    attempt(*state.device, [&] {
      if (!state.session->close()) state.device->left_open = std::move(state.session);
    });
  }

  int64_t before_launch(const DriverLaunch& launch) override {
    underway = {};
    underway.began_ns = now_ns();
    RangeSession* session = launch.runs_one_kernel ? choose(launch) : nullptr;
    // While counters are on, any launch in the context would be counted.
    if (session == nullptr) {
      launch_mutex_.lock_shared();
      underway.hold = Underway::Hold::kShared;
      return 0;
    }
    launch_mutex_.lock();
    underway.hold = Underway::Hold::kAlone;
    underway.correlation = launch.correlation;
    attempt(*underway.device, [&] {
      session->begin(underway.step.pass);
      underway.session = session;
    });
    return 0;
  }

  LaunchOutcome after_launch(bool succeeded) override {
    const Underway done = std::exchange(underway, {});
    if (done.hold == Underway::Hold::kShared) launch_mutex_.unlock_shared();
    if (done.hold != Underway::Hold::kAlone) return {done.selected, false};
    const std::unique_lock lock(launch_mutex_, std::adopt_lock);
    const int64_t end_ns = now_ns();
    int64_t kernel_ns = 0;
    if (done.session != nullptr) {
      attempt(*done.device, [&] {
        done.session->end();
        if (succeeded) kernel_ns = send_measurement(done, end_ns);
      });
    }
    held_ns_ += now_ns() - done.began_ns - kernel_ns;
    return {true, true};
  }

  Stillness keep_still() override { return Stillness(launch_mutex_); }

 private:
  template <class Job>
  void attempt(DeviceState& device, Job job) {
    try {
      job();
    } catch (const Error& error) {
      const std::lock_guard lock(state_mutex_);
      if (!std::exchange(device.failed, true)) send_absence(stream_, device.ordinal, error);
    }
  }

  // Null where the launch is left alone.
  RangeSession* choose(const DriverLaunch& launch) {
    const int64_t time_ns = underway.began_ns;
    if (launch.symbol == nullptr || !stream_.gate.is_open(time_ns) ||
        !stream_.range_filter.passes() || (stream_.settings.debugged && !launch.is_asked_for)) {
      return nullptr;
    }
    const std::lock_guard lock(state_mutex_);
    const auto context = contexts_.find(launch.context);
    if (context == contexts_.end()) return nullptr;
    const auto kernel =
        selection_.select(launch.symbol, time_ns - settings_.run_start_ns - held_ns_);
    ContextState& state = context->second;
    DeviceState& device = *state.device;
    if (!kernel || device.failed) return nullptr;
    if (!state.session) attempt(device, [&] { open_session(launch.context, state); });
    if (device.failed) return nullptr;
    underway.selected = true;
    // Its peer on another of this process's devices may be launched only after this call returns.
    if (kernel->collective && devices_.size() > 1) return nullptr;
    underway.launch = {kernel->id, launch.shape, kernel->collective};
    const auto step = device.schedule->next(underway.launch);
    if (!step) return nullptr;
    underway.step = *step;
    underway.device = &device;
    return state.session.get();
  }

  void open_session(CUcontext context, ContextState& state) {
    DeviceState& device = *state.device;
    if (device.left_open) {
      throw Error(
          "CUPTI cannot go on after a context in which it patched kernels is destroyed, so later "
          "ones were not measured",
          "Reach them with --launch-skip, or leave out the metrics that count operations or "
          "coalescing.");
    }
    if (!device.schedule) {
      device.chip = readable_chip_of(api_.library(), static_cast<int>(device.ordinal));
      const auto chip = open_nvidia_chip(api_.library(), device.chip);
      device.controls = chip->controls();
      device.plan = plan_for(stream_, device.ordinal, *chip, CounterMode::kExact);
      device.schedule.emplace(device.plan.passes, settings_.replay, settings_.pass);
    }
    state.session = std::make_unique<RangeSession>(api_, context, device.chip, device.plan);
    Stream::flush_first_at_exit();
    send_plan(stream_, device.ordinal, device.plan);
  }

  // Returns the kernel's time.
  int64_t send_measurement(const Underway& done, int64_t end_ns) {
    const auto read = done.session->values();
    if (read.empty()) return 0;
    const auto value_of = [&](const std::string& counter) {
      const auto found = read.find(counter);
      return found != read.end() ? found->second : NAN;
    };
    DeviceState& device = *done.device;
    std::vector<double> values;
    for (const auto& counter : device.plan.recipes.counters()) values.push_back(value_of(counter));
    MeasurementMessage message;
    const double time_ns = value_of(device.controls.time_ns);
    message.duration_ns = time_ns > 0 ? std::llround(time_ns) : 0;
    message.work = value_of(device.controls.work);
    message.patched_work = value_of(device.controls.patched_work);
    message.device = cuda_device_id(device.ordinal);
    message.correlation = done.correlation;
    {
      const std::lock_guard lock(state_mutex_);
      device.schedule->complete(done.launch, done.step, message);
    }
    message.start_ns = std::max(end_ns - message.duration_ns, done.began_ns);
    stream_.ring.write(Message::kMeasurement, message, bytes_of_values(values));
    return message.duration_ns;
  }

  const ProfilerApi api_;
  Stream& stream_;
  const CounterSettings settings_;
  std::shared_mutex launch_mutex_;
  std::atomic<int64_t> held_ns_ = 0;  // what measuring has added to the run

  std::recursive_mutex state_mutex_;  // for all below
  Selection selection_;
  std::map<uint32_t, DeviceState> devices_;
  std::map<CUcontext, ContextState> contexts_;
};

}  // namespace

std::unique_ptr<Counters> make_exact_counters(const Library& cupti, Stream& stream) {
  return std::make_unique<ExactCounters>(cupti, stream);
}

}  // namespace igt
