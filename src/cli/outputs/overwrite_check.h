// 'igt report -o r*.json' lacks the name of its output, and the shell makes the first input that.
#pragma once

#include <string>
#include <vector>

namespace igt {

enum class Writes {
  kReport,
  kRecording,
  kConversion,  // of the inputs, whole
  kExcerpt,     // of the inputs, narrowed
};

// Throws where the file at `path` looks like an input and not like an earlier output.
void refuse_to_overwrite_input(const std::string& path, Writes writes,
                               const std::vector<std::string>& inputs);

}  // namespace igt
