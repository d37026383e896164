// Where a command that --remote started finds its inputs and leaves its outputs.
#pragma once

namespace igt::remote {

constexpr const char* kRemoteVariable = "IGT_SESSION_REMOTE";  // names the job's folder

// A job has a folder, with these files and a folder each of inputs and outputs.
constexpr const char* kStandardOutput = "stdout";
constexpr const char* kStandardError = "stderr";
constexpr const char* kInputs = "in/";
constexpr const char* kOutputs = "out/";
constexpr const char* kNoWork = "out/no-work";  // the program failed before it did any
constexpr char kFolderMark = '\1';  // at the start of an option's value: the job's folder

}  // namespace igt::remote
