#include "analysis/explain/host_activity.h"

#include "base/clock.h"
#include "format/validate.h"

namespace igt {

void IdleAtLine::merge(const IdleAtLine& other) {
  add_to(idle_ns, other.idle_ns);
  add_to(waiting_ns, other.waiting_ns);
  add_to(late_ns, other.late_ns);
  for (const auto& [name, time_ns] : other.inside) add_to(inside[name], time_ns);
}

HostActivity::HostActivity(Trace& trace) : trace_(trace) {
  for (size_t number = 0; number < trace.batch_count(); ++number) {
    const Rows* rows = trace.kind_of(number) == HostSample::kKind ? trace.load(number) : nullptr;
    if (rows == nullptr) continue;
    Batch& batch = batches_.emplace_back(Batch{number, INT64_MAX, 0});
    for (const HostSample& sample : std::get<std::vector<HostSample>>(*rows)) {
      batch.first_ns = std::min(batch.first_ns, sample.start_ns);
      batch.last_ns = std::max(batch.last_ns, end_of(sample));
    }
  }
}

void HostActivity::load(const Slice& slice) {
  threads_.clear();
  if (!batches_.empty() && !slice.ops.empty()) load_samples(slice);
  find_jobs(slice);
}

void HostActivity::load_samples(const Slice& slice) {
  for (const Step& step : slice.steps) threads_.try_emplace(thread_of(step));
  const Op& first = slice.ops.front();
  const int64_t from_ns = slice.starts_run ? 0 : first.start_ns - first.idle_before_ns;
  for (const Batch& batch : batches_) {
    if (batch.last_ns < from_ns || batch.first_ns > slice.ops.back().start_ns) continue;
    const Rows& rows = trace_.load_again(batch.number, decoder_);
    for (const HostSample& sample : std::get<std::vector<HostSample>>(rows)) {
      if (const auto own = threads_.find(thread_of(sample)); own != threads_.end())
        own->second.push_back(sample);
    }
  }
  for (auto& [thread, samples] : threads_) {
    std::stable_sort(samples.begin(), samples.end(),
                     [](const auto& a, const auto& b) { return a.start_ns < b.start_ns; });
    // igt writes none that overlap, and another's file must not count a gap twice.
    for (size_t i = 1; i < samples.size(); ++i) {
      HostSample& before = samples[i - 1];
      before.duration_ns = std::min(before.duration_ns, samples[i].start_ns - before.start_ns);
    }
  }
}

void HostActivity::find_jobs(const Slice& slice) {
  const Catalog& catalog = trace_.catalog();
  jobs_.clear();
  const auto add = [&](HostJob job, const auto& row) {
    if (job != HostJob::kOther)
      jobs_[{job, thread_of(row)}].emplace_back(row.start_ns, end_of(row));
  };
  for (const Range& range : slice.ranges) {
    const auto [known, is_new] = range_jobs_.try_emplace(range.name);
    if (is_new) known->second = job_of_range(catalog.name(range.name));
    add(known->second, range);
  }
  for (const auto& [thread, samples] : threads_) {
    for (const HostSample& sample : samples) {
      const auto [known, is_new] = stack_jobs_.try_emplace(sample.stack);
      for (const Frame* frame : catalog.stack(is_new ? sample.stack : FrameId()))
        known->second = std::max(known->second, job_of_file(catalog.name(frame->file)));
      add(known->second, sample);
    }
  }
  for (auto& [key, stretches] : jobs_) stretches = union_of(std::move(stretches));
}

int64_t HostActivity::time_at(HostJob job, uint64_t thread, int64_t from_ns, int64_t to_ns) const {
  const auto own = jobs_.find({job, thread});
  return own != jobs_.end() ? overlap_ns(from_ns, to_ns, own->second) : 0;
}

Stretches HostActivity::stretches_at(HostJob job) const {
  Stretches all;
  for (const auto& [key, stretches] : jobs_) {
    if (key.first == job) all.insert(all.end(), stretches.begin(), stretches.end());
  }
  return all;
}

template <class Visit>
void HostActivity::for_each_part(uint64_t thread, int64_t from_ns, int64_t to_ns,
                                 Visit visit) const {
  const auto own = threads_.find(thread);
  if (own == threads_.end()) return;
  auto each = std::partition_point(own->second.begin(), own->second.end(),
                                   [&](const auto& one) { return end_of(one) <= from_ns; });
  for (; each != own->second.end() && each->start_ns < to_ns; ++each)
    visit(*each, std::min(end_of(*each), to_ns) - std::max(each->start_ns, from_ns));
}

void HostActivity::add_lines(uint64_t thread, int64_t from_ns, int64_t to_ns,
                             std::unordered_map<const Frame*, int64_t>& lines) {
  for_each_part(thread, from_ns, to_ns, [&](const HostSample& sample, int64_t time_ns) {
    if (const Frame* frame = own_frame(sample.stack)) add_to(lines[frame], time_ns);
  });
}

const Frame* HostActivity::own_frame(FrameId stack) {
  const auto [known, is_new] = own_frames_.try_emplace(stack);
  if (is_new) known->second = own_frame_in(trace_.catalog(), stack);
  return known->second;
}

void HostActivity::add_gap(ByStack& times, const Slice& slice, const Op& op, bool is_late) {
  if (threads_.empty() || op.step == kNoIndex) return;
  uint64_t thread = thread_of(slice.steps[op.step]);
  const int64_t from_ns = op.start_ns - op.idle_before_ns;
  // A library's thread, such as that of PyTorch's backward pass, sleeps until the program calls.
  const Index before = slice.timing.steps[op.step].after;
  if (before != kNoIndex && thread_of(slice.steps[before]) != thread) {
    int64_t asleep_ns = 0;
    for_each_part(thread, from_ns, op.start_ns, [&](const HostSample& sample, int64_t time_ns) {
      if (sample.state == HostSample::kWaiting && own_frame(sample.stack) == nullptr)
        asleep_ns += time_ns;
    });
    if (asleep_ns > op.idle_before_ns / 2) thread = thread_of(slice.steps[before]);
  }
  is_late &= op.idle_before_ns >= kMillisecond;
  for_each_part(thread, from_ns, op.start_ns, [&](const HostSample& sample, int64_t time_ns) {
    const bool known = trace_.catalog().find_frame(sample.stack) != nullptr;
    times[known ? sample.stack : FrameId()].merge(
        {time_ns, sample.state == HostSample::kWaiting ? time_ns : 0, is_late ? time_ns : 0, {}});
  });
}

IdleByLine HostActivity::by_line(const ByStack& times) {
  const Catalog& catalog = trace_.catalog();
  const auto place = [&](const Frame* frame) {
    return frame != nullptr ? place_of(*frame, [&](uint32_t id) { return catalog.name(id); })
                            : StackPlace();
  };
  IdleByLine lines;
  for (auto [stack, idle] : times) {
    const Frame *innermost = catalog.find_frame(stack), *own = own_frame(stack);
    idle.inside[place(innermost).brief()] = idle.idle_ns;
    lines[place(own != nullptr ? own : innermost)].merge(idle);
  }
  return lines;
}

void HostActivity::count(const Slice& slice, const Op& op, bool is_late) {
  add_gap(totals_, slice, op, is_late);
}

IdleByLine HostActivity::during(const Slice& slice, const Op& op) {
  ByStack times;
  add_gap(times, slice, op, false);
  return by_line(times);
}

IdleByLine HostActivity::totals() { return by_line(totals_); }

}  // namespace igt
