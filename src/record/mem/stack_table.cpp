#include "record/mem/stack_table.h"

#include <algorithm>

#include "base/file.h"
#include "base/strings.h"

namespace igt {
namespace {

constexpr size_t kTextByteLimit = size_t{1} << 30;
constexpr size_t kDeepestApiFrame = 8;

bool has_api_name(std::string_view function) {
  for (const std::string_view prefix : {"cuda", "__cuda", "cl"}) {
    if (starts_with(function, prefix) && function.size() > prefix.size() &&
        std::isupper(static_cast<unsigned char>(function[prefix.size()])) != 0) {
      return true;
    }
  }
  return false;
}

// The runtime is usually linked into the program, where it has no lines and its inner functions
// have no names. Its headers and nvcc's launch stubs have both.
bool is_of_api(const SourceFrame& frame) {
  const std::string library = file_name(frame.library);
  const std::string file = file_name(frame.file);
  return starts_with(library, "libOpenCL") || starts_with(library, "libcudart") ||
         starts_with(library, "libigt-") || starts_with(frame.function, "igt_mem_") ||
         contains(frame.function, "__device_stub_") ||
         starts_with(frame.function, "__cudaLaunch") || file == "cuda_runtime.h" ||
         starts_with(file, "nvtxExt") || (frame.line == 0 && has_api_name(frame.function));
}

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
  if (after_stub && end + 1 < frames.size()) {
    const std::string& name = frames[end].function;
    const size_t from = name.rfind("namespace)::", name.find('<'));
    const std::string bare =
        name.substr(0, name.find_first_of("(<", from != std::string::npos ? from : 0));
    if (contains(frames[end - 1].function, bare.substr(bare.find_last_of(" :") + 1))) ++end;
  }
  frames.erase(frames.begin(), frames.begin() + static_cast<ptrdiff_t>(end));
  const auto main = std::find_if(frames.begin(), frames.end(),
                                 [](const SourceFrame& frame) { return frame.function == "main"; });
  if (main != frames.end()) frames.erase(main + 1, frames.end());
}

// PoCL compiles a copy of the source, and wraps each kernel in functions of its own.
void tidy_opencl_frames(std::vector<SourceFrame>& frames) {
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

}  // namespace

void StackTable::on_code(ByteReader record) {
  const auto message = record.read<CodeMessage>();
  text_bytes_ += record.rest().size() + sizeof(Code);
  if (text_bytes_ > kTextByteLimit) throw Error("too much code");
  codes_[message.id] = {message, std::string(record.rest())};
}

void StackTable::on_image(ByteReader record) {
  const auto message = record.read<ImageMessage>();
  text_bytes_ += record.rest().size() + sizeof(Image);
  if (text_bytes_ > kTextByteLimit) throw Error("too much code");
  images_[message.id].bytes += record.rest();
}

void StackTable::on_stack(ByteReader record) {
  const uint32_t id = record.read<StackMessage>().id;
  std::vector<RawFrame> frames;
  while (!record.rest().empty()) frames.push_back(record.read<RawFrame>());
  if (id == 0 || id >= StackMessage::kIdLimit || frames.size() > StackMessage::kDepthLimit) {
    throw Error("impossible stack");
  }
  stacks_[id] = std::move(frames);
}

std::vector<SourceFrame> StackTable::frames_at(const RawFrame& frame) {
  const auto known = codes_.find(frame.code);
  if (known == codes_.end()) return {};
  const Code& code = known->second;
  if (code.message.kind == CodeMessage::kDevice) {
    Image& image = images_[code.message.image];
    if (!image.lines) image.lines = std::make_unique<CubinLines>(std::move(image.bytes));
    return image.lines->frames_at(code.name, frame.offset);
  }
  auto frames = symbols_.frames_at(code.name, frame.offset);
  if (code.message.kind == CodeMessage::kOpenClKernel) tidy_opencl_frames(frames);
  return frames;
}

Stack StackTable::resolve(uint32_t id) {
  Stack stack;
  const auto known = stacks_.find(id);
  if (known == stacks_.end()) return stack;
  for (const RawFrame& raw : known->second) {
    for (SourceFrame& frame : frames_at(raw)) stack.frames.push_back(std::move(frame));
  }
  if (!instruction_of(id)) drop_api_frames(stack);
  return stack;
}

std::optional<std::pair<std::string, uint64_t>> StackTable::instruction_of(uint32_t id) const {
  const auto stack = stacks_.find(id);
  if (stack == stacks_.end() || stack->second.empty()) return std::nullopt;
  const auto code = codes_.find(stack->second[0].code);
  if (code == codes_.end() || code->second.message.kind != CodeMessage::kDevice)
    return std::nullopt;
  return std::pair(code->second.name, stack->second[0].offset);
}

}  // namespace igt
