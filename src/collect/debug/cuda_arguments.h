// CUPTI's structs of parameters as text. It calls nothing of CUDA, so it is tested without a GPU.
#pragma once

#include "collect/debug/values.h"

namespace igt::debug {

// By CUPTI's name for the function, such as cudaMalloc_v3020. Null where its headers have no
// struct.
const std::vector<Declaration>* cuda_parameters_of(const std::string& callback_name);

// Outputs are followed where the call has `succeeded`.
void describe_cuda_arguments(const ObjectList& objects, const std::string& callback_name,
                             const void* parameters, bool succeeded, StoppedCall& stop);

// The types are those in the name of stop.kernel. Where that has none, `sizes` are the driver's.
void describe_cuda_kernel(const ObjectList& objects, const std::string& callback_name,
                          const void* parameters, const std::optional<std::vector<size_t>>& sizes,
                          StoppedCall& stop);

// Nothing where the function has no such parameter.
std::optional<uint64_t> cuda_argument(const std::string& callback_name, const void* parameters,
                                      std::string_view name);

}  // namespace igt::debug
