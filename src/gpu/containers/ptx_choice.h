// Finds, in what a program hands to the driver, the PTX of the machine code that will run.
#pragma once

#include <string>
#include <vector>

#include "gpu/device/architecture.h"

namespace igt {

struct ChosenPtx {
  struct Part {
    std::string text;
    std::string section;  // of `cubin`, where it came from there
  };

  std::vector<Part> parts;  // several where they were compiled apart; none where there is no PTX
  std::string cubin;        // it has the lines of source of such parts
  bool may_fuse = true;     // products with sums
};

// A cubin, a fatbin or PTX, whose end only its content tells. Empty where it is none of those.
std::string_view image_at(const void* start);

// False where it surely has none, which is quick to tell.
bool may_have_ptx(std::string_view image);

// `linked_from` has the fatbins of the objects that the image was linked from. It throws where an
// image is damaged.
ChosenPtx choose_ptx(std::string_view image, const std::vector<std::string_view>& linked_from,
                     uint32_t device_sm);

}  // namespace igt
