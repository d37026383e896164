#include "record/program/injection.h"

#include <sys/stat.h>

#include <fmt/core.h>
#include "base/error.h"
#include "base/file.h"
#include "base/strings.h"
#include "format/session_variables.h"
#include "gpu/apis.h"
#include "gpu/drivers/opencl_loader.h"

namespace igt {
namespace {

bool needs_preloading(OpenClHook hook) {
  if (hook != OpenClHook::kAuto) return hook == OpenClHook::kPreload;
  const auto loader = find_opencl_loader();
  return loader && !loader->has_layers;
}

std::string appended(const char* variable, const std::string& entry) {
  std::string list = environment_value(variable);
  if (contains(list, entry)) return list;
  return list.empty() ? entry : list + ":" + entry;
}

}  // namespace

Injection::Injection(std::string folder, Libraries libraries, OpenClHook opencl)
    : folder_(std::move(folder)),
      libraries_(std::move(libraries)),
      preload_opencl_(needs_preloading(opencl)) {
  for (const std::string& library :
       {libraries_.collector, libraries_.preloaded, std::string(kOpenClPreloadName)}) {
    const std::string path = folder_ + "/" + library;
    // The loaders would skip it in silence, and the report would be empty.
    if (access(path.c_str(), R_OK) != 0) {
      throw errno_error("cannot read " + path,
                        "Install igt again, keeping its bin and lib folders together.");
    }
  }
  for (const ApiTraits* api : collected_apis()) {
    const std::string other = environment_value(api->injection_variable);
    if (api->injection_is_list || other.empty() || ends_with(other, "/" + libraries_.collector))
      continue;
    throw Error(
        fmt::format("another {} tool is injected already: {}={}", api->title,
                    api->injection_variable, other),
        fmt::format("{} takes one tool at a time. Run igt on its own, or unset that variable.",
                    api->title));
  }
  // LD_PRELOAD and OPENCL_LAYERS have no way to quote their separators.
  if (folder_.find_first_of(" :\t\n$") != std::string::npos) {
    std::string links = "/tmp/igt-XXXXXX";
    if (mkdtemp(links.data()) == nullptr || chmod(links.c_str(), 0755) != 0 ||
        symlink(folder_.c_str(), (links + "/lib").c_str()) != 0) {
      throw errno_error("cannot link to " + folder_ + " from /tmp",
                        "Install igt in a folder with no space or colon in its path.");
    }
    link_folder_ = links;
    folder_ = links + "/lib";
  }
}

Injection::~Injection() {
  if (link_folder_.empty()) return;
  unlink(folder_.c_str());
  rmdir(link_folder_.c_str());
}

std::vector<std::string> Injection::environment(const std::string& session,
                                                std::map<std::string, std::string> added) const {
  const std::string collector = folder_ + "/" + libraries_.collector;
  const std::string preloaded = folder_ + "/" + libraries_.preloaded +
                                (preload_opencl_ ? ":" + folder_ + "/" + kOpenClPreloadName : "");
  added.insert({{kSessionVariable, session},
                {kCollectorVariable, collector},
                {"NVTX_INJECTION64_PATH", collector}});
  if (const std::string outer = environment_value(kSessionVariable); !outer.empty())
    added.emplace(kOuterSessionVariable, outer);
  std::map<std::string, std::string> list_entries{
      {"LD_PRELOAD", preloaded},
      // Or AddressSanitizer would stop the program, because a library comes before its own.
      {"ASAN_OPTIONS", "verify_asan_link_order=0"}};
  for (const ApiTraits* api : collected_apis()) {
    if (api->injection_is_list || takes_sole_place_)
      (api->injection_is_list ? list_entries : added).emplace(api->injection_variable, collector);
  }

  std::string kept;
  for (const auto& [name, value] : added) kept.append(name).append("=" + value) += kKeptSeparator;
  for (const auto& [name, entry] : list_entries) {
    kept.append(name).append("+=" + entry) += kKeptSeparator;
    added.emplace(name, appended(name.c_str(), entry));
  }
  added.emplace(kKeptVariable, kept);

  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (added.count(text.substr(0, text.find('='))) == 0) entries.push_back(text);
  }
  for (const auto& [name, value] : added) entries.push_back(std::string(name).append("=" + value));
  return entries;
}

}  // namespace igt
