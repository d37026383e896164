#include "collect/check/opencl/zones.h"

#include <list>

#include "base/clock.h"
#include "collect/check/marks.h"

namespace igt::mem {
namespace {

constexpr size_t kKernelsRemembered = 16;
constexpr int64_t kLastWaitNs = kSecond;

// NOLINTNEXTLINE(performance-no-int-to-ptr)
char* pointer_to(uint64_t address) { return reinterpret_cast<char*>(address); }

// Of the zone before, and then of the one after.
std::string marks_of(const Object& object) {
  const Allocation& layout = object.allocation;
  const uint64_t salt = reinterpret_cast<uint64_t>(object.padded) << 16;  // it has no address
  return marks_at(layout.base() + salt, layout.before) +
         marks_at(layout.end() + salt, layout.after);
}

void mark_in_place(const Allocation& layout, const std::string& marks) {
  marks.copy(pointer_to(layout.base()), layout.before);
  marks.copy(pointer_to(layout.end()), layout.after, layout.before);
}

// `from` must last until the queue has got there.
bool put(cl_command_queue queue, const Object& object, uint64_t offset, uint64_t bytes,
         const void* from) {
  return (object.svm != nullptr
              ? next.clEnqueueSVMMemcpy(queue, CL_FALSE,
                                        pointer_to(object.allocation.base() + offset), from, bytes,
                                        0, nullptr, nullptr)
              : next.clEnqueueWriteBuffer(queue, object.padded, CL_FALSE, offset, bytes, from, 0,
                                          nullptr, nullptr)) == CL_SUCCESS;
}

bool put_marks(cl_command_queue queue, const Object& object, const std::string& marks) {
  const Allocation& layout = object.allocation;
  return put(queue, object, 0, layout.before, marks.data()) &&
         put(queue, object, layout.before + layout.bytes, layout.after, &marks[layout.before]);
}

// What has changed from `seen` to `zones` is a fault.
void compare_zones(Objects& objects, Object& object, const std::string& seen,
                   const std::string& zones, const LastLaunch* launch) {
  std::unique_lock lock(objects.mutex);
  const Allocation allocation = object.allocation;
  const bool explained = std::exchange(object.overrun_by_copy, false);
  lock.unlock();
  if (zones == seen || explained || (launch != nullptr && !launch->selected)) return;
  for (const auto& [from, to] :
       {std::pair<size_t, size_t>(0, allocation.before), {allocation.before, zones.size()}}) {
    size_t first = from, last = to;
    while (first < to && zones[first] == seen[first]) ++first;
    if (first == to) continue;
    while (zones[last - 1] == seen[last - 1]) --last;
    MemoryError fault;
    fault.kind = FaultKind::kWrite;
    fault.found_by = FoundBy::kRedZone;
    fault.flags = MemoryError::kHasAddress | MemoryError::kWrites | MemoryError::kAtLeast;
    fault.address = allocation.base() + first + (first >= allocation.before ? allocation.bytes : 0);
    fault.bytes = last - first;
    if (launch != nullptr) launch->site.describe(fault);
    fault.allocation = allocation.facts_at(0);
    objects.checker.report(fault, launch != nullptr ? launch->kernel : "");
  }
}

// Zones on their way back from a device that has memory of its own.
class ZoneReads final : public Backend {
 public:
  explicit ZoneReads(Objects& objects) : objects_(objects) {}
  static ZoneReads& of(Objects& objects) { return *of_this_process<ZoneReads>(&objects); }

  void start() {
    if (!started_.exchange(true)) objects_.checker.stream.add_backend(Api::kOpenCl, *this);
  }

  void enqueue(cl_command_queue queue, cl_event kernel, const ObjectPointer& object,
               const LastLaunch& launch) {
    const Allocation& layout = object->allocation;
    std::list<Read> added(1);
    Read& read =
        added.back() = {object, launch, std::string(layout.before + layout.after, '\0'), {}};
    std::unique_lock of_objects(objects_.mutex);
    read.repairs = object->repairs;
    of_objects.unlock();
    const auto fetch = [&](uint64_t offset, uint64_t bytes, char* into, cl_event* done) {
      return object->svm != nullptr
                 ? next.clEnqueueSVMMemcpy(queue, CL_FALSE, into,
                                           pointer_to(layout.base() + offset), bytes, 1, &kernel,
                                           done)
                 : next.clEnqueueReadBuffer(queue, object->padded, CL_FALSE, offset, bytes, into, 1,
                                            &kernel, done);
    };
    read.failed = fetch(0, layout.before, read.zones.data(), &read.done[0]) != CL_SUCCESS ||
                  fetch(layout.before + layout.bytes, layout.after, &read.zones[layout.before],
                        &read.done[1]) != CL_SUCCESS;
    const std::lock_guard lock(mutex_);
    waiting_[queue].splice(waiting_[queue].end(), added);
  }

  // Damage that is known would hide the same write by a later kernel.
  void repair(cl_command_queue queue, Object& object) {
    std::unique_lock of_objects(objects_.mutex);
    if (object.zones_seen.empty() || object.repairs != object.repairs_seen) return;
    of_objects.unlock();
    if ((query<cl_command_queue_properties>(next.clGetCommandQueueInfo, queue,
                                            CL_QUEUE_PROPERTIES) &
         CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0) {
      return;
    }
    std::unique_lock lock(mutex_);
    const std::string& marks = *repair_marks_.insert(marks_of(object)).first;
    lock.unlock();
    if (!put_marks(queue, object, marks)) return;
    of_objects.lock();
    ++object.repairs;
  }

  // PoCL 3 aborts where a command is cancelled and no one has its event.
  void hold(cl_command_queue queue, cl_event event) {
    const std::lock_guard lock(mutex_);
    waiting_[queue].emplace_back().done = {event, nullptr};
  }

  // Returns whether any are left.
  bool finish() {
    const std::unique_lock finishing(finishing_, std::try_to_lock);
    if (!finishing) return true;
    std::vector<std::pair<cl_command_queue, std::list<Read>*>> queues;
    std::unique_lock lock(mutex_);
    for (auto& [queue, reads] : waiting_) queues.emplace_back(queue, &reads);
    for (const auto& [queue, reads] : queues) {
      while (!reads->empty()) {
        Read& read = reads->front();
        lock.unlock();
        const bool ended = try_finish(read);
        lock.lock();
        if (!ended) break;
        reads->pop_front();
      }
      if (reads->empty()) waiting_.erase(queue);
    }
    return !waiting_.empty();
  }

  void flush(bool last) override {
    for (const int64_t deadline = now_ns() + kLastWaitNs; finish() && last;
         sleep_ns(kMillisecond)) {
      if (now_ns() < deadline) continue;
      objects_.checker.unchecked("OpenCL kernels that were still running when their process ended");
      break;
    }
    if (!last) return;
    for (const ObjectPointer& object : objects_.all())
      check_zones_in_place(objects_, object, nullptr);
  }

 private:
  struct Read {
    ObjectPointer object;
    LastLaunch launch;
    std::string zones;
    std::array<cl_event, 2> done;
    bool failed = false;
    uint32_t repairs = 0;
  };

  bool try_finish(Read& read) {
    for (cl_event& event : read.done) {
      if (event == nullptr) continue;
      const auto status =
          query<cl_int>(next.clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
      if (status > CL_COMPLETE) return false;
      read.failed |= status < CL_COMPLETE;
      next.clReleaseEvent(std::exchange(event, nullptr));
    }
    if (!read.object) return true;
    if (read.failed) {
      objects_.checker.unchecked("Red zones after " + read.launch.kernel +
                                 ": the device could not read them");
      return true;
    }
    Object& object = *read.object;
    const std::string marks = marks_of(object);
    std::unique_lock lock(objects_.mutex);
    const std::string seen =
        std::exchange(object.zones_seen, read.zones == marks ? "" : read.zones);
    const bool was_repaired = std::exchange(object.repairs_seen, read.repairs) != read.repairs;
    lock.unlock();
    compare_zones(objects_, object, seen.empty() || was_repaired ? marks : seen, read.zones,
                  &read.launch);
    return true;
  }

  Objects& objects_;
  std::atomic<bool> started_ = false;
  std::mutex mutex_, finishing_;
  std::map<cl_command_queue, std::list<Read>> waiting_;
  std::set<std::string> repair_marks_;  // kept, since nothing says when a queue has done with them
};

// Runs on the device's own thread, between the kernel and whatever follows it.
struct CheckInPlace {
  Objects* objects;
  std::vector<ObjectPointer> touched;
  LastLaunch launch;
  Unfinished unfinished;

  static void CL_CALLBACK run(void* arguments) {
    const std::unique_ptr<CheckInPlace> self(*static_cast<CheckInPlace**>(arguments));
    guarded([&] {
      for (const auto& object : self->touched)
        check_zones_in_place(*self->objects, object, &self->launch);
    });
  }
};

// The first that has yet to end. A kernel that strays into another's object has none: then the
// last.
std::optional<LaunchSite> running_launch(const Object& object, const std::string& kernel) {
  for (const auto& each : object.queued) {
    if (const auto launch = each.lock(); launch && launch->kernel == kernel) return launch->site;
  }
  for (const LastLaunch& launch : object.launches) {
    if (launch.kernel == kernel) return launch.site;
  }
  return std::nullopt;
}

}  // namespace

bool mark_zones(const Object& object, cl_device_id device, const void* content) {
  const Allocation& layout = object.allocation;
  const std::string marks = marks_of(object);
  if (object.pages) {
    mark_in_place(layout, marks);
    if (content != nullptr) std::memcpy(pointer_to(layout.address), content, layout.bytes);
    return true;
  }
  // A queue that was kept would keep the context alive.
  cl_command_queue queue = next.clCreateCommandQueue(object.context, device, 0, nullptr);
  if (queue == nullptr) return false;
  const bool sent =
      put_marks(queue, object, marks) &&
      (content == nullptr || put(queue, object, layout.before, layout.bytes, content));
  const bool done = next.clFinish(queue) == CL_SUCCESS;
  next.clReleaseCommandQueue(queue);
  return sent && done;
}

void watch_pages(Objects& objects, const ObjectPointer& object) {
  ZoneReads::of(objects).start();
  object->pages->on_fault([&objects, weak = std::weak_ptr(object)](
                              MemoryError fault, const Stacks::Interrupted& place) {
    const ObjectPointer hit = weak.lock();
    if (!hit) return;
    std::unique_lock lock(objects.mutex);
    if (hit->overrun_by_copy && place.kernel.empty()) return;
    // A buffer that is released lives on for the commands that were enqueued before.
    fault.allocation = hit->allocation.facts_at(hit->svm != nullptr ? kNow : 0);
    (place.kernel.empty() ? fault.host_stack : fault.device_stack) = place.stack;
    if (const auto site = running_launch(*hit, place.kernel)) site->describe(fault);
    lock.unlock();
    if (fault.allocation.freed != 0) fault.kind = FaultKind::kUseAfterFree;
    if (place.kernel.empty() || objects.checker.selects(place.kernel)) {
      objects.checker.report(fault, place.kernel);
    }
  });
}

void check_zones_in_place(Objects& objects, const ObjectPointer& object, const LastLaunch* launch) {
  std::unique_lock lock(objects.mutex);
  const auto pages = object->pages;
  if (!pages) return;
  const Allocation& layout = object->allocation;
  // The zones of freed SVM are closed, once they have been checked for the last time.
  const bool readable = object->svm == nullptr || !object->zones_closed;
  object->zones_closed = layout.died != 0;
  std::string zones, marks;
  if (readable) {
    zones.append(pointer_to(layout.base()), layout.before)
        .append(pointer_to(layout.end()), layout.after);
    marks = marks_of(*object);
    if (zones != marks) mark_in_place(layout, marks);
  }
  lock.unlock();
  if (readable) compare_zones(objects, *object, marks, zones, launch);
  pages->close_again();
}

void prepare_zones(Objects& objects, cl_command_queue queue, Object& object,
                   const LastLaunch& launch, Unfinished& unfinished) {
  ZoneReads::of(objects).repair(queue, object);
  const std::lock_guard lock(objects.mutex);
  auto& launches = object.launches;
  const auto same = std::find_if(launches.begin(), launches.end(), [&](const LastLaunch& each) {
    return each.kernel == launch.kernel;
  });
  if (same != launches.end() || launches.size() == kKernelsRemembered) {
    launches.erase(same != launches.end() ? same : launches.begin());
  }
  launches.push_back(launch);
  if (!object.pages) return;
  while (!object.queued.empty() && object.queued.front().expired()) object.queued.pop_front();
  object.queued.push_back(unfinished.emplace_back(std::make_shared<LastLaunch>(launch)));
}

void check_zones_after(Objects& objects, cl_command_queue queue, cl_event kernel,
                       std::vector<ObjectPointer> touched, const LastLaunch& launch,
                       const Unfinished& unfinished) {
  ZoneReads& reads = ZoneReads::of(objects);
  auto in_place = std::make_unique<CheckInPlace>(CheckInPlace{&objects, {}, launch, unfinished});
  for (ObjectPointer& object : touched) {
    std::unique_lock lock(objects.mutex);
    const bool has_pages = object->pages != nullptr;
    const bool has_zones = object->allocation.before + object->allocation.after > 0;
    lock.unlock();
    if (has_pages) {
      in_place->touched.push_back(std::move(object));
    } else if (has_zones) {
      reads.start();
      reads.enqueue(queue, kernel, object, launch);
    }
  }
  if (in_place->touched.empty()) {
    next.clFlush(queue);  // or the reads might never start
    return;
  }
  CheckInPlace* argument = in_place.release();
  cl_event event = nullptr;
  // NOLINTNEXTLINE(bugprone-sizeof-expression): the pointer itself is the argument
  if (next.clEnqueueNativeKernel(queue, CheckInPlace::run, &argument, sizeof argument, 0, nullptr,
                                 nullptr, 1, &kernel,
                                 objects.has_user_events ? &event : nullptr) != CL_SUCCESS) {
    delete argument;
  }
  if (event != nullptr) reads.hold(queue, event);
}

void say_what_is_unseen(Checker& checker, bool has_pages) {
  checker.unchecked(
      has_pages
          ? "OpenCL reads that stop short of a guard page, which is up to 127 bytes after an "
            "allocation and 4,095 before it; accesses that jump over the guard pages; and local "
            "and private memory"
          : "Where an OpenCL allocation has no guard pages: reads out of bounds, writes beyond the "
            "red zones, and local and private memory. Guard pages are for PoCL, for 12,000 "
            "allocations at a time, and for programs that do not block SIGSEGV");
}

void finish_zone_checks(Objects& objects) { ZoneReads::of(objects).finish(); }

}  // namespace igt::mem
