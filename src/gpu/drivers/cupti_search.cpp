#include "gpu/drivers/cupti_search.h"

#include <sys/resource.h>

#include <algorithm>

#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"
#include "base/strings.h"
#include "gpu/drivers/cuda_files.h"

namespace igt {
namespace {

struct Place {
  std::string folder;  // empty: wherever the dynamic loader looks
  std::vector<std::string> below;
};

std::vector<Place> places_to_look(const std::vector<std::string>& loaded) {
  const std::vector<std::string> toolkit{"lib64", "extras/CUPTI/lib64", "targets/*/lib", "lib"};
  const std::vector<std::string> python{"lib/python3*/*-packages/nvidia/cu*/lib", "lib",
                                        "targets/*/lib"};
  std::vector<Place> places;
  const auto add = [&](const std::string& folder, const std::vector<std::string>& below) {
    if (!folder.empty()) places.push_back({folder, below});
  };
  for (const auto& folder : chosen_toolkits()) add(folder, toolkit);
  places.push_back({});
  for (const auto& folder : usual_toolkits()) add(folder, toolkit);
  for (const auto& path : loaded) {
    if (starts_with(file_name(path), "libcudart.so")) {
      add(parent_folder(path), {".", "../../cuda_cupti/lib"});
    }
  }
  add(environment_value("VIRTUAL_ENV"), python);
  const auto arguments = process_arguments(getpid());
  for (const auto& interpreter :
       {arguments.empty() ? std::string() : arguments[0], find_on_path("python3").value_or("")}) {
    if (contains(interpreter, "/bin/python")) {
      add(parent_folder(parent_folder(interpreter)), python);
    }
  }
  if (const auto home = environment_value("HOME"); !home.empty()) add(home + "/.local", python);
  add("/usr/local", python);
  add(environment_value("CONDA_PREFIX"), python);
  return places;
}

// CUPTI's interface number is 18 from CUDA 11.8 to 12.1, then counts up to 28 for 12.9, and
// from CUDA 13 on reads like 130200.
std::string cuda_release_of(uint32_t interface, const std::string& path) {
  if (interface >= 100'000) {
    return std::to_string(interface / 10'000) + "." + std::to_string(interface / 100 % 100);
  }
  if (interface < 18 || contains(file_name(path), ".so.11")) return "11";
  return interface < 20 ? "12" : "12." + std::to_string(std::min(interface - 18, 9U));
}

void note(CuptiSearch& search, const std::string& text) {
  if (std::count(search.tried.begin(), search.tried.end(), text) == 0) search.tried.push_back(text);
}

// With no driver to load, every function of CUPTI 13.2 recurses until the stack ends.
bool crashes_for_want_of_a_driver(int (*get_version)(uint32_t*)) {
  const auto try_it = [&] {
    const rlimit no_core{0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    uint32_t interface = 0;
    return std::to_string(get_version(&interface));
  };
  return !cuda_driver_version() && !run_isolated(try_it, 30 * kSecond);
}

bool try_library(const std::string& path, int driver_version, CuptiSearch& search) {
  const Library library(path);
  auto* get_version = library.find<int(uint32_t*)>("cuptiGetVersion");
  if (get_version != nullptr && crashes_for_want_of_a_driver(get_version)) {
    search.needs_driver = path;
    return false;
  }
  uint32_t interface = 0;
  if (get_version == nullptr || get_version(&interface) != 0) {
    note(search, !library ? library.error() : path + ": not CUPTI");
    return false;
  }
  const std::string release = cuda_release_of(interface, path);
  const int major = std::stoi(release);
  if (major < kOldestCuda || major > kNewestCuda || major > driver_version / 1000) {
    note(search, path + ": it is for CUDA " + std::to_string(major));
    return false;
  }
  search.library = library;
  search.version = release;
  return true;
}

bool try_place(const Place& place, const std::string& name, int driver_version,
               CuptiSearch& search) {
  if (place.folder.empty()) return try_library(name, driver_version, search);
  for (const auto& below : place.below) {
    for (const auto& path : glob_in(place.folder, std::string(below).append("/").append(name))) {
      if (try_library(path, driver_version, search)) return true;
    }
  }
  if (path_exists(place.folder)) note(search, place.folder);
  return false;
}

}  // namespace

CuptiSearch find_cupti(int driver_version, const std::string& chosen) {
  CuptiSearch search;
  if (!chosen.empty() && !path_exists(chosen + "/.")) {
    try_library(chosen, driver_version, search);
    return search;
  }
  const auto loaded = loaded_libraries();
  for (const auto& path : loaded) {
    if (chosen.empty() && starts_with(file_name(path), "libcupti") &&
        try_library(path, driver_version, search)) {
      return search;
    }
  }
  const auto places =
      chosen.empty() ? places_to_look(loaded) : std::vector<Place>{{chosen, {".", "lib", "lib64"}}};
  // The newest first: it knows every call of an older runtime.
  for (int major = std::min(kNewestCuda, driver_version / 1000); major >= kOldestCuda; --major) {
    const std::string name = "libcupti.so." + std::to_string(major);
    for (const Place& place : places) {
      if (try_place(place, name, driver_version, search)) return search;
    }
  }
  return search;
}

std::string cupti_advice(int driver_version) {
  const int major = driver_version / 1000;
  if (major < kOldestCuda) return "Upgrade the NVIDIA driver to 525 or later (CUDA 12).";
  return std::string("Install the CUDA toolkit or run 'pip install nvidia-cuda-cupti") +
         (major == kOldestCuda ? "-cu12" : "") + "', or point --cupti at a libcupti.so.";
}

std::string cuda_version_text(int version) {
  return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

std::optional<int> cuda_driver_version() {
  auto* get_version = Library(kCudaDriverName).find<int(int*)>("cuDriverGetVersion");
  int version = 0;
  if (get_version == nullptr || get_version(&version) != 0) return std::nullopt;
  return version;
}

}  // namespace igt
