#pragma once

#include "analysis/table.h"
#include "gpu/machine.h"

namespace igt {

// What this installation of igt has.
struct Installed {
  std::string version;
  bool cuda_collector = false;
  std::string missing_library;
  bool cuda_checker = false, exact_check = false;
  std::string sanitizer = {};  // the path of the Sanitizer API
  bool has_prof = true, has_mem = true;
};

struct DoctorCheck {
  enum class Status {
    kOk,
    kAbsent,   // not on this machine, which is no fault
    kWarning,  // tracing works, with a limit
    kFailed
  };
  std::string name;
  Status status;
  std::string finding;
  std::string fix;
};

std::vector<DoctorCheck> diagnose(const Machine& machine, const Installed& installed);

bool all_passed(const std::vector<DoctorCheck>& checks);

// The igt.doctor/1 report.
Report make_doctor_report(const Machine& machine, const Installed& installed,
                          const std::vector<DoctorCheck>& checks);

}  // namespace igt
