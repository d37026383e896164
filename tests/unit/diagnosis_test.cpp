#include "analysis/diagnosis.h"
#include "unit/support.h"

namespace igt {
namespace {

using Status = DoctorCheck::Status;

// Starts from a machine on which everything works; each test breaks one thing.
class Doctor : public testing::Test {
 protected:
  Doctor() {
    machine.devices = {{"cuda", "H100", "9.0", "580.1", int64_t{80} << 30},
                       {"opencl", "cpu", "OpenCL 3.0 PoCL", "3.1", std::nullopt}};
    machine.devices[0].counters = {"GH100", {"waves"}, {"waves", "ipc"}, "", ""};
    machine.has_nvidia_module = true;
    machine.cuda_driver = 13000;
    machine.nvidia_driver = "580.1";
    machine.cupti_version = "13.0";
    machine.counters_need_admin = false;
    machine.opencl_loader = {"libOpenCL.so.1", true};
    machine.perf_event_paranoid = 2;
    machine.sensors = {"H100"};
  }

  void expect(const std::string& name, Status status, const char* finding, const char* fix = "") {
    const auto checks = diagnose(machine, installed);
    const auto check = std::find_if(checks.begin(), checks.end(),
                                    [&](const DoctorCheck& each) { return each.name == name; });
    ASSERT_NE(check, checks.end()) << name;
    EXPECT_EQ(check->status, status) << check->finding;
    EXPECT_CONTAINS(check->finding, finding);
    EXPECT_CONTAINS(check->fix, fix);
    EXPECT_EQ(check->fix.empty(), *fix == '\0') << check->fix;
  }

  void remove_nvidia() {
    machine.devices.erase(machine.devices.begin());
    machine.cuda_driver.reset();
    machine.has_nvidia_module = false;
  }

  bool passes() const { return all_passed(diagnose(machine, installed)); }
  Report report() const {
    return make_doctor_report(machine, installed, diagnose(machine, installed));
  }

  Machine machine;
  Installed installed{"0.1.0", true, "", true, true, "libsanitizer-public.so"};
};

TEST_F(Doctor, a_healthy_machine_needs_no_fix) {
  for (const DoctorCheck& check : diagnose(machine, installed)) expect(check.name, Status::kOk, "");
  EXPECT_EQ(field(report(), "ok"), "true");
  EXPECT_EQ(column(report(), "devices", "tracing"), "true true");
  EXPECT_EQ(column(report(), "devices", "memory_bytes"), "85899345920 null");
}

TEST_F(Doctor, a_machine_with_only_opencl_passes) {
  remove_nvidia();
  expect("cuda_driver", Status::kAbsent, "not installed", "install its driver");
  expect("counter_permission", Status::kAbsent, "no NVIDIA GPU");
  expect("metrics", Status::kAbsent, "need CUDA on an NVIDIA GPU");
  EXPECT_TRUE(passes());
}

TEST_F(Doctor, a_machine_with_no_device_fails_and_is_pointed_to_pocl) {
  remove_nvidia();
  machine.devices.clear();
  expect("devices", Status::kFailed, "no CUDA or OpenCL device", "pocl-opencl-icd");
  expect("opencl", Status::kAbsent, "0 devices", "/etc/OpenCL/vendors");
  EXPECT_FALSE(passes());
}

TEST_F(Doctor, an_old_driver_fails) {
  machine.cuda_driver = 11080;
  expect("cuda_driver", Status::kFailed, "for CUDA 11.8, too old", "525 or later");
}

TEST_F(Doctor, a_driver_that_does_not_start_fails_unless_it_just_has_no_device) {
  machine.cuda_error = "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH";
  expect("cuda_driver", Status::kFailed, "DRIVER_MISMATCH", "reboot");
  machine.cuda_error = "CUDA_ERROR_NO_DEVICE";
  expect("cuda_driver", Status::kAbsent, "NO_DEVICE", "CUDA_VISIBLE_DEVICES");
}

TEST_F(Doctor, no_cupti_names_what_was_tried_and_the_package_for_this_driver) {
  machine.cupti_version.clear();
  machine.cupti_tried = {"toolkit: none", "pip: too new"};
  expect("cupti", Status::kFailed, "toolkit: none; pip: too new", "nvidia-cuda-cupti'");
  EXPECT_EQ(column(report(), "devices", "tracing"), "false true");
  machine.cuda_driver = 12040;
  expect("cupti", Status::kFailed, "none found", "nvidia-cuda-cupti-cu12");
}

TEST_F(Doctor, a_build_without_cuda_fails_only_where_there_is_a_cuda_device) {
  installed.cuda_collector = false;
  expect("cupti", Status::kFailed, "built without", "build again");
  remove_nvidia();
  EXPECT_TRUE(passes());
}

TEST_F(Doctor, what_the_memory_check_lacks_is_a_warning) {
  installed.sanitizer.clear();
  expect("memory_check", Status::kWarning, "runs --check guard", "cuda-sanitizer-api");
  installed.exact_check = false;
  expect("memory_check", Status::kWarning, "only guards", "build again");
  installed.cuda_checker = false;
  expect("memory_check", Status::kWarning, "without nvcc", "build again");
  EXPECT_TRUE(passes());
}

TEST_F(Doctor, a_broken_installation_traces_nothing) {
  installed.missing_library = "libigt-collect.so";
  expect("igt", Status::kFailed, "libigt-collect.so is missing", "Install igt again");
  EXPECT_EQ(column(report(), "devices", "tracing"), "false false");
}

TEST_F(Doctor, no_counter_permission_is_a_warning_with_the_fix_for_this_kind_of_machine) {
  const char* name = "counter_permission";
  machine.counters_need_admin = true;
  expect(name, Status::kWarning, "administrators only", "NVreg_RestrictProfilingToAdminUsers=0");
  machine.container = "docker";
  expect(name, Status::kWarning, "administrators only", "--cap-add SYS_ADMIN");
  machine.wsl = true;
  expect(name, Status::kWarning, "administrators only", "Control Panel");
  EXPECT_TRUE(passes());
  machine.is_admin = true;
  expect(name, Status::kOk, "this process is one");
}

TEST_F(Doctor, each_device_has_its_metrics_or_the_reason_for_none) {
  expect("metrics", Status::kOk, "GH100 has 2 and samples 1");
  EXPECT_EQ(column(report(), "devices", "counters"),
            R"({"chip":"GH100","poll":["waves"],"inject":["waves","ipc"]} )"
            R"({"absent_because":"OpenCL offers no hardware counters"})");
  machine.devices[0].counters = {"", {}, {}, "this CUPTI is too old", "Install a newer one."};
  expect("metrics", Status::kWarning, "none: this CUPTI is too old", "Install a newer one.");
  EXPECT_TRUE(passes());
}

TEST_F(Doctor, unknown_counter_permission_is_not_taken_for_granted) {
  machine.counters_need_admin.reset();
  expect("counter_permission", Status::kWarning, "does not say", "sudo");
}

TEST_F(Doctor, a_virtual_gpu_is_named_with_what_its_host_must_set) {
  machine.virtual_gpu = true;
  expect("virtual_gpu", Status::kWarning, "vGPU", "enable_profiling=1");
}

TEST_F(Doctor, mig_and_wsl_are_named_with_their_limits) {
  machine.mig = true;
  expect("virtual_gpu", Status::kWarning, "MIG", "whole GPU");
  machine.mig = false;
  machine.wsl = true;
  expect("virtual_gpu", Status::kWarning, "WSL", "native Linux");
}

TEST_F(Doctor, a_container_without_the_driver_is_told_how_to_pass_the_gpu_in) {
  remove_nvidia();
  machine.container = "docker";
  machine.has_nvidia_module = true;
  expect("container", Status::kOk, "docker: igt must run in the same container");
  expect("cuda_driver", Status::kFailed, "not installed", "--gpus all");
}

TEST_F(Doctor, perf_event_paranoid_above_two_warns_unless_the_user_is_an_administrator) {
  machine.perf_event_paranoid = 3;
  expect("perf_event_paranoid", Status::kWarning, "3: ", "sysctl kernel.perf_event_paranoid=2");
  machine.is_admin = true;
  expect("perf_event_paranoid", Status::kOk, "3");
  machine.perf_event_paranoid.reset();
  expect("perf_event_paranoid", Status::kAbsent, "no perf events");
}

TEST_F(Doctor, yama_warns_where_it_would_refuse_to_attach) {
  expect("attach", Status::kOk, "allowed");
  machine.ptrace_scope = 1;
  expect("attach", Status::kWarning, "is 1", "sysctl kernel.yama.ptrace_scope=0");
  machine.is_admin = true;
  expect("attach", Status::kOk, "allowed");
  machine.ptrace_scope = 3;
  expect("attach", Status::kWarning, "is 3", "restart");
}

TEST_F(Doctor, an_opencl_loader_without_layers_or_none_at_all_gets_its_fix) {
  machine.opencl_loader = {"libOpenCL.so.1", false};
  expect("opencl", Status::kWarning, "no layers", "ocl-icd 2.3");
  machine.opencl_loader.reset();
  expect("opencl", Status::kAbsent, "not installed", "ocl-icd-libopencl1");
}

TEST_F(Doctor, a_driver_that_crashes_fails) {
  machine.broken_drivers = {"OpenCL"};
  expect("driver_health", Status::kFailed, "OpenCL crashed or hung", "dmesg");
}

}  // namespace
}  // namespace igt
