// The modules inside a region that torch.compile made, which has no frame for any of them.
#pragma once

#include <optional>
#include <string>

#include "stacks/python_reader.h"

namespace igt {

struct CompiledLayer {
  std::string model;  // empty where `path` starts at the module that is being called
  std::string path;
};

// Call it with the GIL, on a thread that is compiling.
void follow_compiler();

bool is_compiled_file(const std::string& file);
std::optional<CompiledLayer> layer_at(const PythonFrame& frame);

// It changes whenever those answers may.
uint64_t compiled_lines_learnt();

}  // namespace igt
