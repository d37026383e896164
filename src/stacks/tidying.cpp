#include "stacks/tidying.h"

#include <algorithm>

#include "base/cpp_names.h"
#include "base/file.h"
#include "base/strings.h"
#include "gpu/apis.h"

namespace igt {
namespace {

constexpr size_t kDeepestApiFrame = 8;

bool has_api_name(std::string_view function) {
  // nvcc's own calls of the runtime begin with two underscores.
  const bool is_hidden = starts_with(function, "__");
  const ApiFunction known = api_function(function.substr(is_hidden ? 2 : 0));
  return traits_of(known.api).library != nullptr && (!is_hidden || known.interface == 0);
}

bool is_api_library(const std::string& library) {
  return std::any_of(kApis.begin(), kApis.end(), [&](const ApiTraits& api) {
    const auto is_it = [&](std::string_view name) {
      return !name.empty() && starts_with(library, name);
    };
    return (api.library != nullptr && is_it(api.library)) ||
           std::any_of(api.other_libraries.begin(), api.other_libraries.end(), is_it);
  });
}

// The runtime is usually linked into the program, where it has no lines and its inner functions
// have no names. Its headers and nvcc's launch stubs have both.
bool is_of_api(const SourceFrame& frame) {
  const std::string library = file_name(frame.library);
  const std::string file = file_name(frame.file);
  return is_api_library(library) || starts_with(library, "libigt-") ||
         starts_with(frame.function, "igt_mem_") || contains(frame.function, "__device_stub_") ||
         starts_with(frame.function, "__cudaLaunch") || file == "cuda_runtime.h" ||
         starts_with(file, "nvtxExt") || (frame.line == 0 && has_api_name(frame.function));
}

bool is_in(const SourceFrame& frame, std::initializer_list<const char*> libraries) {
  const std::string name = file_name(frame.library);
  return std::any_of(libraries.begin(), libraries.end(),
                     [&](const char* start) { return starts_with(name, start); });
}

}  // namespace

void drop_api_frames(Stack& stack) {
  auto& frames = stack.frames;
  size_t end = 0;
  for (size_t i = 0; i < frames.size() && i < end + kDeepestApiFrame; ++i) {
    if (is_of_api(frames[i])) {
      end = i + 1;
      const std::string& name = frames[i].function;
      if (frames[i].line == 0 && has_api_name(name)) stack.call = name;
    } else if (frames[i].line != 0) {
      break;
    }
  }
  // After nvcc's stub comes a function with the kernel's own name, which only calls it.
  const bool after_stub = end > 0 && contains(frames[end - 1].function, "__device_stub_");
  if (after_stub && end + 1 < frames.size() &&
      contains(frames[end - 1].function, plain_name(frames[end].function)))
    ++end;
  frames.erase(frames.begin(), frames.begin() + static_cast<ptrdiff_t>(end));
  const auto main = std::find_if(frames.begin(), frames.end(),
                                 [](const SourceFrame& frame) { return frame.function == "main"; });
  if (main != frames.end()) frames.erase(main + 1, frames.end());
}

// PoCL compiles a copy of the source, and wraps each kernel in functions of its own.
void tidy_pocl_frames(std::vector<SourceFrame>& frames) {
  constexpr std::string_view kWrapper = "_pocl_kernel_";
  for (SourceFrame& frame : frames) {
    if (!path_exists(frame.file)) frame.file = file_name(frame.file);  // from a #line
    if (starts_with(file_name(frame.file), "tempfile")) frame.file = "(OpenCL source)";
    if (starts_with(frame.function, kWrapper)) {
      frame.function = frame.function.substr(0, frame.function.rfind("_workgroup"));
      frame.function.erase(0, kWrapper.size());
    }
    frame.library.clear();
  }
  const auto repeats = [](const SourceFrame& inner, const SourceFrame& outer) {
    return inner.function == outer.function;
  };
  frames.erase(std::unique(frames.begin(), frames.end(), repeats), frames.end());
}

void end_at_api_call(std::vector<SourceFrame>& frames) {
  const auto call = std::find_if(frames.rbegin(), frames.rend(), [](const SourceFrame& frame) {
    return !frame.is_python && frame.line == 0 && has_api_name(frame.function);
  });
  if (call != frames.rend()) frames.erase(frames.begin(), std::prev(call.base()));
  const auto is_igts = [](const SourceFrame& frame) { return is_in(frame, {"libigt-"}); };
  frames.erase(std::remove_if(frames.begin(), frames.end(), is_igts), frames.end());
  // Without its debug symbols, only the function that the program called has a name.
  const auto is_libc = [](const SourceFrame& frame) { return is_in(frame, {"libc.so", "libc-"}); };
  while (frames.size() > 1 && frames[0].function.empty() && is_libc(frames[0]) &&
         is_libc(frames[1]))
    frames.erase(frames.begin());
}

void merge_python_frames(std::vector<SourceFrame>& frames) {
  const auto python = std::find_if(frames.begin(), frames.end(),
                                   [](const SourceFrame& frame) { return frame.is_python; });
  if (python == frames.end()) return;
  const auto is_interpreters = [](const SourceFrame& frame) {
    return is_in(frame, {"python3", "libpython3"});
  };
  auto end = std::find_if(frames.begin(), python, [](const SourceFrame& frame) {
    return starts_with(frame.function, "_PyEval_EvalFrame");
  });
  if (end == python) end = std::find_if(frames.begin(), python, is_interpreters);
  std::vector<SourceFrame> merged(frames.begin(), end);
  if (end == python) drop_starting_frames(merged);
  merged.erase(std::remove_if(merged.begin(), merged.end(), is_interpreters), merged.end());
  merged.insert(merged.end(), python, frames.end());
  frames = std::move(merged);
}

void drop_starting_frames(std::vector<SourceFrame>& frames) {
  while (frames.size() > 1 &&
         (frames.back().function == "_start" ||
          is_in(frames.back(), {"libc.so", "libc-", "libpthread", "libstdc++"}))) {
    frames.pop_back();
  }
}

}  // namespace igt
