#include "present/nvprof/results.h"

#include <fmt/core.h>

#include "base/strings.h"
#include "base/unicode.h"
#include "format/device_label.h"

namespace igt::nvprof {
namespace {

// A trace that lacks it numbers its devices in the order of their first use.
uint32_t number_of(const Catalog& catalog, uint32_t id) {
  return api_number(catalog, id).value_or(std::max(id, 1U) - 1);
}

}  // namespace

bool Part::has_device(uint32_t id) const {
  return options.devices.empty() || options.devices.count(number_of(trace.catalog(), id)) != 0;
}

bool Part::has(const Work& work) const {
  return (process == 0 || work.process == process) && has_device(work.device);
}

bool Part::has(const Call& call) const {
  if ((process != 0 && call.process != process) || options.api_calls == "none") return false;
  if (options.api_calls == "all" || traits_of(call.api).interfaces[1].prefix.empty()) return true;
  const bool is_of_runtime = api_function(trace.catalog().name(call.name)).interface == 0;
  return is_of_runtime == (options.api_calls == "runtime");
}

std::string Part::name_of(uint32_t id) const {
  const Name* name = trace.catalog().find_name(id);
  return !options.demangles && name != nullptr && !name->symbol.empty() ? name->symbol
                                                                        : trace.catalog().name(id);
}

std::string Part::device_text(uint32_t id) const {
  const Device* device = trace.catalog().find_device(id);
  const std::string name = device != nullptr ? device->name : "unknown";
  return fmt::format("{} ({})", name.substr(0, name.find(" (GPU ")),
                     number_of(trace.catalog(), id));
}

void Part::say(const std::string& text) const { sink(mark + " " + printable(text) + "\n"); }

}  // namespace igt::nvprof
