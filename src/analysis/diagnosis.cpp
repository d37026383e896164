#include "analysis/diagnosis.h"

#include <fmt/core.h>

#include "analysis/vocabulary.h"
#include "base/strings.h"
#include "base/units.h"
#include "gpu/apis.h"
#include "gpu/drivers/cupti_search.h"
#include "gpu/drivers/sanitizer_search.h"
#include "gpu/sensors/search.h"

namespace igt {
namespace {

using Status = DoctorCheck::Status;

constexpr const char* kBuildWithCuda =
    "Run 'scripts/install-deps --cuda', or pass -DIGT_CUDA_ROOT, and build again.";

int64_t count_devices(const Machine& machine, std::string_view api) {
  return std::count_if(machine.devices.begin(), machine.devices.end(),
                       [&](const FoundDevice& device) { return device.api == api; });
}

DoctorCheck check_installation(const Installed& installed) {
  if (!installed.has_prof && installed.missing_library.empty())
    return {"igt", Status::kOk, installed.version + ", without igt prof", ""};
  if (!installed.missing_library.empty()) {
    return {"igt", Status::kFailed, installed.missing_library + " is missing",
            "Install igt again, keeping its bin and lib folders together."};
  }
  return {"igt", Status::kOk,
          installed.version + (installed.cuda_collector ? ", with the CUDA and OpenCL collectors"
                                                        : ", with the OpenCL collector only"),
          ""};
}

DoctorCheck check_cuda_driver(const Machine& machine) {
  const char* name = "cuda_driver";
  if (!machine.cuda_driver) {
    return {name, machine.has_nvidia_module ? Status::kFailed : Status::kAbsent,
            "libcuda.so.1 is not installed",
            machine.container.empty()
                ? "For an NVIDIA GPU, install its driver, 525 or later."
                : "For an NVIDIA GPU, install its driver on the host and pass it in: docker run "
                  "--gpus all, or apptainer --nv."};
  }
  const std::string version = (machine.nvidia_driver.empty() ? "" : machine.nvidia_driver + ", ") +
                              "for CUDA " + cuda_version_text(*machine.cuda_driver);
  if (*machine.cuda_driver < kOldestCuda * 1000) {
    return {name, Status::kFailed, version + ", too old", cupti_advice(*machine.cuda_driver)};
  }
  if (!machine.cuda_error.empty()) {
    const bool none =
        contains(machine.cuda_error, "NO_DEVICE") || contains(machine.cuda_error, "STUB");
    return {name, none ? Status::kAbsent : Status::kFailed,
            version + ", does not start: " + machine.cuda_error,
            "Check nvidia-smi and CUDA_VISIBLE_DEVICES. After a driver upgrade, reboot."};
  }
  return {name, Status::kOk, version + ", " + count_of(count_devices(machine, "cuda"), "device"),
          ""};
}

DoctorCheck check_cupti(const Machine& machine, const Installed& installed) {
  if (!installed.cuda_collector) {
    return {"cupti", Status::kFailed, "this igt was built without CUDA's headers", kBuildWithCuda};
  }
  if (machine.cupti_version.empty()) {
    return {"cupti", Status::kFailed,
            "none found, so only programs that bring their own, as PyTorch does, are traced. "
            "Tried: " +
                join(machine.cupti_tried, "; "),
            cupti_advice(machine.cuda_driver.value_or(0))};
  }
  return {"cupti", Status::kOk, machine.cupti_version + ", " + machine.cupti_path, ""};
}

DoctorCheck check_memory(const Installed& installed) {
  const char* name = "memory_check";
  if (!installed.has_mem) return {name, Status::kAbsent, "igt mem is not installed", ""};
  if (!installed.cuda_checker || !installed.exact_check) {
    return {name, Status::kWarning,
            installed.cuda_checker
                ? "this igt was built without compute-sanitizer's headers, so it only guards"
                : "this igt was built without nvcc, so igt mem does not check CUDA",
            kBuildWithCuda};
  }
  if (installed.sanitizer.empty()) {
    return {name, Status::kWarning, "no Sanitizer API, so igt mem runs --check guard, not exact",
            std::string(kSanitizerAdvice) + "."};
  }
  return {name, Status::kOk, "exact, with " + installed.sanitizer, ""};
}

DoctorCheck check_counters(const Machine& machine) {
  const char* name = "counter_permission";
  if (count_devices(machine, "cuda") == 0) return {name, Status::kAbsent, "no NVIDIA GPU", ""};
  if (machine.counters_need_admin == false) return {name, Status::kOk, "open to all users", ""};
  if (machine.counters_need_admin && machine.is_admin) {
    return {name, Status::kOk, "for administrators, and this process is one", ""};
  }
  std::string fix = machine.wsl
                        ? "Allow them in the NVIDIA Control Panel, under Developer."
                        : "Use sudo, or put 'options nvidia "
                          "NVreg_RestrictProfilingToAdminUsers=0' in /etc/modprobe.d and reboot.";
  if (!machine.container.empty()) fix += " A container needs --cap-add SYS_ADMIN instead of sudo.";
  return {name, Status::kWarning,
          machine.counters_need_admin
              ? "hardware counters are for administrators only; tracing needs no permission"
              : "the driver does not say who may read counters; tracing needs no permission",
          fix};
}

DoctorCheck check_metrics(const Machine& machine) {
  const char* name = "metrics";
  std::string offered;
  for (const FoundDevice& device : machine.devices) {
    const FoundCounters& counters = device.counters;
    if (!counters.cause.empty())
      return {name, Status::kWarning, "none: " + counters.cause, counters.fix};
    if (!offered.empty() || counters.chip.empty()) continue;
    offered = counters.chip + " has " + std::to_string(counters.exact.size()) + " and samples " +
              std::to_string(counters.sampled.size()) + "; 'igt prof --list-metrics' shows them";
  }
  if (!offered.empty()) return {name, Status::kOk, offered, ""};
  return {name, Status::kAbsent, "hardware counters need CUDA on an NVIDIA GPU", ""};
}

Value counters_of(const FoundDevice& device) {
  const FoundCounters& found = device.counters;
  const auto array_of = [](const auto& names) { return Array(names.begin(), names.end()); };
  if (!found.chip.empty()) {
    return Object{
        {"chip", found.chip}, {"poll", array_of(found.sampled)}, {"inject", array_of(found.exact)}};
  }
  const std::string cause =
      device.api == "cuda" ? found.cause : "OpenCL offers no hardware counters";
  return Object{{"absent_because", unless_empty(cause)}, {"fix", unless_empty(found.fix)}};
}

DoctorCheck check_sensors(const Machine& machine) {
  if (!machine.sensors.empty()) return {"sensors", Status::kOk, join(machine.sensors, "; "), ""};
  return {"sensors", Status::kAbsent, "none for igt power. Tried: " + machine.sensors_tried,
          kSensorAdvice};
}

DoctorCheck check_virtual_gpu(const Machine& machine) {
  const char* name = "virtual_gpu";
  if (machine.virtual_gpu) {
    return {name, Status::kWarning, "a vGPU: CUPTI works only if its host allows it",
            "Have the host's administrator set enable_profiling=1 for this VM's vGPU."};
  }
  if (machine.wsl) {
    return {name, Status::kWarning, "WSL: unified-memory migrations are not traced",
            "Use native Linux to see them."};
  }
  if (machine.mig) {
    return {name, Status::kWarning,
            "MIG: each slice is traced as a device; shared counters are hidden",
            "Use a whole GPU for memory-wide counters."};
  }
  return {name, Status::kOk, "none seen", ""};
}

DoctorCheck check_opencl(const Machine& machine) {
  if (!machine.opencl_loader) {
    return {"opencl", Status::kAbsent, "libOpenCL.so.1 is not installed",
            "apt install ocl-icd-libopencl1, and your vendor's driver or pocl-opencl-icd."};
  }
  const int64_t devices = count_devices(machine, "opencl");
  const std::string found = machine.opencl_loader->path + ", " + count_of(devices, "device");
  if (devices == 0) {
    return {"opencl", Status::kAbsent, found,
            "Install your vendor's driver, or pocl-opencl-icd for the CPU. Each needs an .icd "
            "file in /etc/OpenCL/vendors."};
  }
  if (!machine.opencl_loader->has_layers) {
    return {
        "opencl", Status::kWarning,
        found + ". It has no layers, so igt preloads, and misses programs that call it by dlsym",
        "For those, put ocl-icd 2.3 or later first in LD_LIBRARY_PATH."};
  }
  return {"opencl", Status::kOk, found + ", with layers", ""};
}

DoctorCheck check_perf_events(const Machine& machine) {
  const char* name = "perf_event_paranoid";
  if (!machine.perf_event_paranoid)
    return {name, Status::kAbsent, "this kernel has no perf events", ""};
  const std::string level = std::to_string(*machine.perf_event_paranoid);
  if (*machine.perf_event_paranoid <= 2 || machine.is_admin) return {name, Status::kOk, level, ""};
  return {name, Status::kWarning, level + ": --cpu falls back to a timer; tracing does not need it",
          "sudo sysctl kernel.perf_event_paranoid=2"};
}

DoctorCheck check_ptrace(const Machine& machine) {
  const std::string scope = "ptrace_scope is " + std::to_string(machine.ptrace_scope);
  if (machine.ptrace_scope == 0 || (machine.is_admin && machine.ptrace_scope < 3))
    return {"attach", Status::kOk, "ptrace is allowed", ""};
  return {"attach", Status::kWarning, scope + ": igt attach is refused; igt prof does not need it",
          machine.ptrace_scope < 3 ? "Use sudo, or sudo sysctl kernel.yama.ptrace_scope=0"
                                   : "Lower it in /etc/sysctl.d, and restart the machine."};
}

DoctorCheck check_container(const Machine& machine) {
  if (machine.container.empty()) return {"container", Status::kOk, "none seen", ""};
  return {"container", Status::kOk,
          machine.container + ": igt must run in the same container as the program", ""};
}

bool can_trace(const FoundDevice& device, const Machine& machine, const Installed& installed) {
  return installed.has_prof && installed.missing_library.empty() &&
         (device.api == "opencl" || (installed.cuda_collector && !machine.cupti_version.empty()));
}

Table check_table(const std::vector<DoctorCheck>& checks) {
  using Row = const DoctorCheck&;
  return make_table<DoctorCheck>(
      "checks", "Checks",
      {{{"name", "Check", Style::kText}, [](Row row) { return row.name; }},
       {{"status", "Status", Style::kText},
        [](Row row) { return word_at(row.status, {"ok", "absent", "warning", "failed"}); }},
       {{"finding", ""}, [](Row row) { return row.finding; }},
       {{"fix", ""}, [](Row row) { return unless_empty(row.fix); }},
       {{"", "Finding", Style::kProse},
        [](Row row) { return row.fix.empty() ? row.finding : row.finding + ". Fix: " + row.fix; }}},
      checks);
}

}  // namespace

std::vector<DoctorCheck> diagnose(const Machine& machine, const Installed& installed) {
  std::vector<DoctorCheck> checks{check_installation(installed), check_cuda_driver(machine)};
  if (count_devices(machine, "cuda") > 0)
    checks.insert(checks.end(), {check_cupti(machine, installed), check_memory(installed)});
  checks.insert(checks.end(),
                {check_opencl(machine), check_counters(machine), check_metrics(machine),
                 check_sensors(machine), check_virtual_gpu(machine), check_perf_events(machine),
                 check_ptrace(machine), check_container(machine)});
  for (const auto& driver : machine.broken_drivers) {
    checks.push_back({"driver_health", Status::kFailed,
                      driver + " crashed or hung when asked for devices",
                      "Install that driver again, and look at dmesg."});
  }
  if (machine.devices.empty()) {
    checks.push_back({"devices", Status::kFailed, "no " + api_titles() + " device",
                      "With no GPU, apt install pocl-opencl-icd runs OpenCL on the CPU."});
  }
  return checks;
}

bool all_passed(const std::vector<DoctorCheck>& checks) {
  return std::none_of(checks.begin(), checks.end(),
                      [](const DoctorCheck& check) { return check.status == Status::kFailed; });
}

Report make_doctor_report(const Machine& machine, const Installed& installed,
                          const std::vector<DoctorCheck>& checks) {
  using Row = const FoundDevice&;
  const Object versions{
      {"igt", installed.version},
      {"nvidia_driver", unless_empty(machine.nvidia_driver)},
      {"cuda_driver", machine.cuda_driver ? cuda_version_text(*machine.cuda_driver) : Value()},
      {"cupti", unless_empty(machine.cupti_version)}};
  const auto traced = [=](Row row) { return can_trace(row, machine, installed); };
  const Table devices = make_table<FoundDevice>(
      "devices", "Devices",
      {{{"name", "Name", Style::kName}, [](Row row) { return row.name; }},
       {{"api", "API", Style::kText}, [](Row row) { return row.api; }},
       {{"tracing", ""}, traced},
       {{"", "Tracing", Style::kText}, [=](Row row) { return traced(row) ? "yes" : "no"; }},
       {{"counters", ""}, counters_of},
       {{"", "Counters", Style::kText},
        [](Row row) { return row.counters.chip.empty() ? "no" : "yes"; }},
       {{"memory_bytes", "Memory", Style::kBytes}, [](Row row) { return row.memory_bytes; }},
       {{"version", ""}, [](Row row) { return row.version; }},
       {{"", "Version", Style::kText},
        [](Row row) { return row.version.substr(0, row.version.find(' ', sizeof "OpenCL")); }},
       {{"driver", "Driver", Style::kText, true},
        [](Row row) { return unless_empty(row.driver); }}},
      machine.devices);
  return {"igt.doctor/1",
          {},
          {{"ok", all_passed(checks)}, {"versions", versions}},
          {devices, check_table(checks)},
          {}};
}

}  // namespace igt
