// Writes a made-up trace shaped like that of a training job, and prints its kernels as CSV.
// It has thousands of long names, of which some are common, and streams that overlap and are
// reported out of order. Usage: make_trace LAUNCHES OUT.igt [NAMES | RANK RANKS]
// With NAMES, that many kernels each run at least once. A rank's kernels are not printed.
#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"
#include "format/rank.h"
#include "model/recording.h"

namespace igt {
namespace {

constexpr size_t kKernelNames = 4000;
constexpr size_t kStreams = 8;
constexpr size_t kLaunchesPerStep = 2000;

struct Kernel {
  Work work;
  double usual_ns;
};

class Job {
 public:
  Job(Recording& recording, Rank rank, size_t names)
      : recording_(recording), prints_(rank.count == 0), unlaunched_(names) {
    recording.add(Process{1, 1000, 1, Ending::kClean, "make_trace", rank.number, rank.count});
    for (uint32_t id = 1; id <= 2; ++id) recording.add(Device{id, Api::kCuda, "made-up GPU", ""});
    for (size_t i = 0; i < (names > 0 ? names : kKernelNames); ++i)
      kernels_.push_back(make_kernel(i));
    random_.discard(rank.number);
  }

  void step(size_t launches) {
    const int64_t start_ns = time_ns_;
    for (size_t i = 0; i < launches; ++i) launch();
    recording_.add(Range{start_ns, time_ns_ - start_ns, ++steps_, step_name_, 0, 1, 1000, 1000,
                         step_scope_, 0});
    // A driver hands over each stream's records apart, and in no fixed order.
    std::shuffle(streams_.begin(), streams_.end(), random_);
    for (Stream& stream : streams_) {
      for (const Work& work : stream.unreported) report(work);
      stream.unreported.clear();
      time_ns_ = std::max(time_ns_, stream.free_ns);
    }
  }

  int64_t time_ns() const { return time_ns_; }

 private:
  struct Stream {
    uint32_t id;
    int64_t free_ns;
    std::vector<Work> unreported;
  };

  uint32_t name(const std::string& text) {
    return recording_.name_id(Recording::NameKind::kSymbol, text);
  }
  uint32_t below(size_t limit) { return static_cast<uint32_t>(random_() % limit); }

  Kernel make_kernel(size_t number) {
    Work work;
    // Longer names would pass the limit on their bytes.
    work.name = name(
        unlaunched_ > 0
            ? fmt::format("triton_poi_fused_add_mul_{}", number)
            : fmt::format(
                  "void model::layers::detail::fused_kernel_{}<{}, model::ops::Functor{:x}<float, "
                  "model::Tile<128, 64, 32>>, model::Array<char*, 3>>(int, "
                  "model::Arguments<float>)",
                  number, below(16), random_()));
    work.shape = {1 + below(4096), 1 + below(4), 1, 32U << below(5), 1, 1, 1024 * below(48)};
    work.registers = static_cast<uint16_t>(16 + below(200));
    work.flags = Work::kHasRegisters | Work::kHasShared;
    work.api = Api::kCuda;
    work.process = work.context = 1;
    work.scope = step_scope_;
    return {work, 1500 * std::pow(100, unit_(random_))};
  }

  void launch() {
    Call call;
    call.start_ns = time_ns_;
    call.duration_ns = 3000 + below(4000);
    call.name = launch_name_;
    call.process = 1;
    call.thread = 1000;
    call.correlation = correlation_ += 1 + below(40);
    call.scope = step_scope_;
    call.api = Api::kCuda;
    call.category = Category::kLaunch;
    recording_.add(call);
    time_ns_ += call.duration_ns + below(8000);

    const double place = std::pow(unit_(random_), 3) * static_cast<double>(kernels_.size());
    const Kernel& kernel = kernels_[unlaunched_ > 0 ? --unlaunched_ : static_cast<size_t>(place)];
    Stream& stream = streams_[below(kStreams)];
    Work& work = stream.unreported.emplace_back(kernel.work);
    work.start_ns = std::max(time_ns_, stream.free_ns) + below(2000);
    work.duration_ns = std::llround(kernel.usual_ns * jitter_(random_));
    work.stream = stream.id;
    work.device = 1 + stream.id % 2;
    work.correlation = call.correlation;
    stream.free_ns = work.start_ns + work.duration_ns;
  }

  void report(const Work& work) {
    recording_.add(work);
    if (!prints_) return;
    fmt::print("{},{},{},{},{},{}\n", work.start_ns, work.duration_ns, work.name, work.device,
               work.stream, work.correlation);
  }

  static std::vector<Stream> make_streams() {
    std::vector<Stream> streams;
    for (uint32_t id = 1; id <= kStreams; ++id) streams.push_back({id, 0, {}});
    return streams;
  }

  Recording& recording_;
  const bool prints_;
  size_t unlaunched_;
  std::mt19937_64 random_{1};  // the same trace each time
  std::uniform_real_distribution<double> unit_;
  std::lognormal_distribution<double> jitter_{0, 0.15};
  const uint32_t launch_name_ = name("cudaLaunchKernel");
  const uint32_t step_name_ = name("step");
  const uint32_t step_scope_ = recording_.scope_id(0, step_name_, 0);
  std::vector<Kernel> kernels_;
  std::vector<Stream> streams_ = make_streams();
  int64_t time_ns_ = kSecond;
  uint32_t correlation_ = 0;
  uint64_t steps_ = 0;
};

void make_trace(size_t launches, const char* path, Rank rank, size_t names) {
  const Fd file(open(path, O_WRONLY | O_CREAT | O_TRUNC, 0666));
  Recording recording;
  recording.save_to([&](const std::string& bytes) {
    if (!write_all(file.get(), bytes)) throw errno_error(std::string("cannot write ") + path);
    return true;
  });
  recording.begin_run(1);
  if (rank.count > 0) recording.state(fact::kClockId, "made-up");
  Job job(recording, rank, names);
  Period flushing(250 * kMillisecond);  // as the recorder does
  for (size_t done = 0; done < launches; done += kLaunchesPerStep) {
    job.step(std::min(kLaunchesPerStep, launches - done));
    if (flushing.due(job.time_ns())) recording.flush([] { return std::vector<OpenRange>(); });
  }
  recording.add(Run{kSecond, job.time_ns() - kSecond, 1, 1000, 0, 1});
  recording.add(End{});
  recording.flush();
}

}  // namespace
}  // namespace igt

int main(int count, char** words) {
  if (count < 3 || count > 5) return 2;
  try {
    const auto number = [&](int place) {
      return count == 5 ? static_cast<uint32_t>(std::stoul(words[place])) : 0;
    };
    igt::make_trace(std::stoull(words[1]), words[2], {number(3), number(4)},
                    count == 4 ? std::stoull(words[3]) : 0);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "make_trace: %s\n", error.what());
    return 1;
  }
}
