#include "trace/import/chrome_layout.h"

#include <fmt/core.h>

#include "base/pattern.h"
#include "base/strings.h"
#include "base/unicode.h"
#include "base/units.h"
#include "gpu/cuda_functions.h"
#include "trace/import/imported_operations.h"

namespace igt {
namespace {

using namespace std::string_view_literals;
using Role = ChromeLayout::Role;

constexpr size_t kGroupCap = 1 << 16, kLongestLabel = 256;

// XLA writes only this many events to JSON, and drops the later ones without a word.
constexpr int64_t kXlaEventCap = 1'000'000;

constexpr const char* kKnownLayouts =
    "igt reads the GPU traces of PyTorch, TensorFlow, JAX and ONNX Runtime, nvprof's databases and "
    "nsys's SQLite exports.";

// As in "GPU 0", "GPU0", "MTIA 1" or "/device:TPU:0".
bool names_a_device(const std::string& name) {
  return (contains(name, "/device:") && !contains(name, "/device:CPU")) ||
         name == "Ascend Hardware" ||
         matches_any("[gxnht]pu [gxnht]pu[0-9]* [gxnht]pu?[0-9]* mtia* mlu?[0-9]* device?[0-9]*",
                     lower_case(name));
}

// For layouts in which all the work of a stream looks alike.
Role role_by_name(const ChromeEvent& event) {
  if (event.details_of == 'k' || event.grid[0] != 0) return Role::kKernel;
  const std::string start = lower_case(std::string(event.name.raw.substr(0, 16)));
  // The driver's own kernels have names such as memcpy32_post.
  const bool is_capital = starts_with(event.name.raw, "M") || starts_with(start, "hip");
  if (event.details_of == 'p' || (is_capital && contains(start.substr(0, 9), "memcpy")))
    return Role::kCopy;
  if (event.details_of == 's' || (is_capital && contains(start.substr(0, 9), "memset")))
    return Role::kMemset;
  return Role::kKernel;
}

const char* xla_function_of(const ChromeEvent& event) {
  if (cuda_like_api_of(event.name.raw) != Api::kNone) return nullptr;
  const bool is_async = number_after(event.details.raw, "async:") == 1;
  switch (role_by_name(event)) {
    case Role::kCopy: return is_async ? "MemcpyAsync" : "Memcpy";
    case Role::kMemset: return is_async ? "MemsetAsync" : "Memset";
    default: return "LaunchKernel";
  }
}

ChromeLayout::Place tagged_range(const JsonToken& tag) {
  return {Role::kRange, {}, 0, nullptr, tag.raw};
}

std::string example_of(const ChromeEvent& event) {
  const auto shown = [](const JsonToken& token) {
    return "'" + elide(printable(token.text()), 60, 20) + "'";
  };
  return shown(event.name) + (event.category ? " of the category " + shown(event.category) : "");
}

}  // namespace

ChromeLayout::Group& ChromeLayout::group_of(const ChromeEvent& event) {
  const uint32_t pid = number_in(event.pid);
  return groups_.size() < kGroupCap || groups_.count(pid) != 0 ? groups_[pid] : past_cap_;
}

std::string ChromeLayout::process_name(uint32_t pid) const {
  const auto group = groups_.find(pid);
  return group != groups_.end() ? group->second.name : "";
}

void ChromeLayout::name_group(Group& group, const std::string& name) {
  group.name = name;
  const std::string lower = lower_case(name);
  const auto gpu = contains(lower, "/device:gpu:") ? number_after(lower, "/device:gpu:")
                                                   : number_after(lower, "/gpu:");
  const auto stream = number_after(lower, "/stream:");
  if (contains(name, "/host:")) {
    group.kind = Kind::kXlaHost;
  } else if (gpu && !ends_with(name, " Compute")) {
    group.kind = Kind::kXlaGpu;
  } else if (gpu) {
    const bool restates = contains(lower, "/stream:all") || contains(lower, "/memcpy");
    group.kind = stream ? Kind::kStream : restates ? Kind::kRestating : Kind::kScheduling;
  }
  group.device = static_cast<uint32_t>(gpu.value_or(0));
  group.stream = static_cast<uint32_t>(stream.value_or(0));
  is_from_xla_ |= group.kind == Kind::kXlaGpu;
  if (gpu && group.unknown_events > 0) {
    throw Error("it names the device '" + printable(name) + "' only after that device's events",
                "Give the file as TensorFlow or JAX wrote it, with its metadata events first.");
  }
}

void ChromeLayout::add_metadata(const ChromeEvent& event) {
  Group& group = group_of(event);
  if (&group == &past_cap_) return;
  const std::string label = event.label.text().substr(0, kLongestLabel);
  if (event.name.raw == "thread_name"sv) {
    if (++named_threads_ <= kGroupCap)
      group.is_stream[number_in(event.tid)] = starts_with(label, "Stream #");
    return;
  }
  if (event.name.raw == "process_name"sv) {
    name_group(group, label);
  } else if (event.name.raw != "process_labels"sv) {
    return;
  }
  // PyTorch labels every pid that a GPU could have, and in a container the host's is one of them.
  group.named_as_host |= label == "CPU";
  group.named_as_device |= names_a_device(label);
}

ChromeLayout::Place ChromeLayout::work(Role role, std::optional<uint32_t> device, uint32_t stream,
                                       std::string_view tag) {
  has_work_ = true;
  return {role, device, stream, nullptr, tag};
}

ChromeLayout::Place ChromeLayout::unread(const ChromeEvent& event) {
  if (unread_events_++ == 0) unread_example_ = example_of(event);
  return {};
}

std::optional<ChromeLayout::Place> ChromeLayout::by_category(const ChromeEvent& event) {
  const std::string_view category = event.category.raw;
  if (category == "cpu_op"sv || category == "Operator"sv || category == "user_annotation"sv) {
    has_operators_ = true;
    const bool is_pytorchs =
        category != "user_annotation"sv || starts_with(event.name.raw, "Optimizer.");
    return Place{Role::kRange, {}, 0,
                 nullptr,      {}, is_pytorchs ? ImportedOperations::kRecordedRange : uint8_t{0}};
  }
  if (category == "python_function"sv && starts_with(event.name.raw, kModulePrefix))
    return Place{Role::kRange, {}, 0, nullptr, {}, ImportedOperations::kModuleRange};
  if (ends_with(category, "_runtime") || ends_with(category, "_driver") || category == "Runtime"sv)
    return Place{Role::kCall};
  const auto on_stream = [&](Role role) {
    // ONNX Runtime's pid is the program's, and it does not say which GPU it used.
    const auto device = event.device      ? std::optional(number_in(event.device))
                        : event.operation ? std::nullopt
                                          : std::optional(number_in(event.pid));
    return work(role, device, number_in(event.stream ? event.stream : event.tid), event.parent.raw);
  };
  if (category == "kernel"sv || category == "Kernel"sv)
    return on_stream(event.operation ? role_by_name(event) : Role::kKernel);
  if (ends_with(category, "_memcpy") || category == "Memcpy"sv) return on_stream(Role::kCopy);
  if (ends_with(category, "_memset") || category == "Memset"sv) return on_stream(Role::kMemset);
  // Python's frames would bury the operators. The rest restate other events, or are the profiler's.
  for (const auto ignored :
       {"python_function"sv, "Trace"sv, "overhead"sv, "cpu_instant_event"sv, "cuda_event"sv,
        "gpu_user_annotation"sv, "cuda_sync"sv, "xpu_sync"sv, "cuda_profiler_range"sv}) {
    if (category == ignored) return Place{};
  }
  if (category == "Node"sv && event.operation) return tagged_range(event.name);
  if (category == "mtia_ccp_events"sv) return unread(event);
  return std::nullopt;
}

// Its other threads, such as "XLA Ops" and "Steps", restate what the streams hold.
ChromeLayout::Place ChromeLayout::on_xla_gpu(const ChromeEvent& event, Group& group) {
  implies_work_ = true;
  const uint32_t thread = number_in(event.tid);
  const auto named = group.is_stream.find(thread);
  const bool is_work = named != group.is_stream.end() ? named->second : bool(event.correlation);
  if ((!is_work && !event.details) || event.name.raw == "MemoryResidency"sv) return {};
  if (starts_with(event.name.raw, "CudaGraphExec:")) return unread(event);
  return work(role_by_name(event), group.device, thread);
}

ChromeLayout::Place ChromeLayout::by_group(const ChromeEvent& event, Group& group) {
  switch (group.kind) {
    case Kind::kXlaGpu: return on_xla_gpu(event, group);
    case Kind::kStream:
      return work(role_by_name(event), group.device, group.stream, event.label.raw);
    case Kind::kRestating: implies_work_ = true; return {};
    case Kind::kScheduling: implies_work_ = true; return tagged_range(event.label);
    case Kind::kXlaHost:
      if (event.correlation) return {Role::kCall, {}, 0, xla_function_of(event)};
      if (starts_with(event.name.raw, "$")) return {};  // a frame of Python
      break;
    case Kind::kUnknown:
      if (event.details) return unread(event);  // it could be the launch or the work
      break;
  }
  if (cuda_like_api_of(event.name.raw) != Api::kNone) return {Role::kCall};
  if (event.name.raw == "[memory]"sv || event.pid.raw == "Traces"sv ||
      event.name.raw == "Record Window End"sv) {
    return {};
  }
  if (event.phase.raw != "X"sv && event.phase.raw != "B"sv) return {Role::kRange};
  if (event.stream && (event.device || event.operation)) return unread(event);
  if (group.unknown_events++ == 0) {
    group.example = example_of(event);
    group.named_as_device |= event.pid.is_string && names_a_device(event.pid.text());
  }
  return {group.named_as_device && !group.named_as_host ? Role::kIgnored : Role::kRange};
}

ChromeLayout::Place ChromeLayout::place_of(const ChromeEvent& event) {
  ++events_;
  if (const auto place = by_category(event)) return *place;
  if (event.is_rocprofs) {
    throw Error("it is the JSON of AMD's rocprof, which igt does not read",
                "For a PyTorch program, give the trace of torch.profiler.");
  }
  if (event.pid.raw == "CPU functions"sv) return tagged_range(event.name);
  if (event.pid.raw != "CUDA functions"sv) return by_group(event, group_of(event));
  if (!has_work_) {
    trace_.keep_outermost_work();
    trace_.warn(
        "is from PyTorch's legacy profiler, which times whole operators on the GPU. Each outermost "
        "operator counts as one kernel; torch.profiler records the kernels themselves");
  }
  has_operators_ = true;
  return work(Role::kKernel, number_in(event.tid), 0, event.name.raw);
}

void ChromeLayout::finish() {
  for (const auto& [pid, group] : groups_) {
    if (!group.named_as_device || group.named_as_host || group.unknown_events == 0) continue;
    unread_events_ += group.unknown_events;
    if (unread_example_.empty()) unread_example_ = group.example;
  }
  if (unread_events_ > 0) {
    const std::string what = fmt::format("has {} in a layout that igt does not know, such as {}",
                                         count_of(unread_events_, "device event"), unread_example_);
    if (!has_work_) throw Error("it " + what, kKnownLayouts);
    trace_.report_missing_work("unknown_device_events", unread_events_, what);
  }
  if (implies_work_ && !has_work_) {
    throw Error("it has operators that ran on a GPU, and none of their kernels",
                "Record it again where TensorFlow or JAX can load CUPTI.");
  }
  if (is_from_xla_ && events_ == kXlaEventCap) {
    trace_.report_missing_work("file_cut", 1,
                               "has exactly the million events at which XLA stops writing JSON. "
                               "Record less, or raise TF_PROFILER_TRACE_VIEWER_MAX_EVENTS");
  }
}

}  // namespace igt
