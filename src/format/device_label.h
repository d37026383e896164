// What people call a device. Its id is igt's own, and counts from 1.
#pragma once

#include <algorithm>
#include <optional>
#include <string>

#include "base/strings.h"
#include "format/catalog.h"

namespace igt {

// As CUDA or OpenCL numbered it, in the first process that used it.
inline std::optional<uint32_t> api_number(const Catalog& catalog, DeviceId id) {
  const Device* device = catalog.find_device(id);
  if (device == nullptr || device->number == 0) return std::nullopt;
  return device->number - 1;
}

// "GPU 0". Its rank, or else its id, is added where the number does not tell it from others, or is
// not known.
inline std::string device_label(const Catalog& catalog, DeviceId id) {
  const auto number = api_number(catalog, id);
  const auto& all = catalog.devices();
  const auto is_alike = [&](const auto& each) { return api_number(catalog, each.first) == number; };
  const bool needs_id =
      !number ? all.size() > 1 : std::count_if(all.begin(), all.end(), is_alike) > 1;
  std::string label = "GPU" + (number ? " " + std::to_string(*number) : "");
  if (!needs_id) return label;
  const Device* own = catalog.find_device(id);
  const auto is_twin = [&](const auto& each) {
    return is_alike(each) && each.second.rank == own->rank;
  };
  const bool rank_tells =
      own != nullptr && own->ranks != 0 && std::count_if(all.begin(), all.end(), is_twin) == 1;
  return label +
         (rank_tells ? " (rank " + std::to_string(own->rank) : " (id " + std::to_string(id)) + ")";
}

// "GPU 0: NVIDIA H200"
inline std::string device_title(const Catalog& catalog, DeviceId id) {
  const Device* device = catalog.find_device(id);
  std::string label = device_label(catalog, id);
  const bool adds_nothing = device == nullptr || starts_with(label + " ", device->name + " ");
  if (adds_nothing) return label;
  const bool has_it =
      contains(device->name, "(" + label + ")") || starts_with(device->name, label + ",");
  return has_it ? device->name : label + ": " + device->name;
}

}  // namespace igt
