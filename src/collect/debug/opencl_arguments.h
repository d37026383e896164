#pragma once

#include "collect/debug/values.h"

namespace igt::debug {

// The arguments of a call of OpenCL, each widened to 64 bits.
struct OpenClArguments {
  const uint64_t* words;
  const Layout* layouts;
  size_t count;

  template <class Pointer>
  Pointer as(size_t index) const {
    return reinterpret_cast<Pointer>(words[index]);  // NOLINT(performance-no-int-to-ptr)
  }
};

// It knows the names of OpenCL's constants.
ValueWriter opencl_writer(const ObjectList& objects);

// Outputs are followed where the call has `succeeded`.
void describe_opencl_arguments(const ValueWriter& writer, const OpenClArguments& arguments,
                               bool succeeded, StoppedCall& stop);

}  // namespace igt::debug
