#include "collect/trace/pytorch/compiled_layers.h"

#include <fmt/core.h>

#include <atomic>
#include <map>
#include <mutex>

#include "collect/runtime/embedded.h"
#include "collect/runtime/interpreter.h"
#include "collect/runtime/stream.h"

IGT_EMBED_FILE(igt_compiled_layers);

namespace igt {
namespace {

struct CompiledLines {
  std::mutex mutex;
  std::map<std::string, std::map<uint32_t, CompiledLayer>> by_file;
  std::atomic<uint64_t> learnt = 0;
};

CompiledLines& compiled_lines() {
  static auto* const kLines = new CompiledLines;
  return *kLines;
}

void add_compiled_line(const char* file, uint32_t line, const char* model, const char* path) {
  guarded([&] {
    const std::lock_guard lock(compiled_lines().mutex);
    compiled_lines().by_file[file][line] = {model, path};
    ++compiled_lines().learnt;
  });
}

}  // namespace

void follow_compiler() {
  static std::atomic<bool> tried = false;
  if (tried.exchange(true) ||
      run_python(fmt::format("{}\ninstall({})", igt_compiled_layers,
                             reinterpret_cast<uint64_t>(add_compiled_line))))
    return;
  if (Stream* stream = Stream::if_connected())
    stream->note("igt does not know this release of torch.compile, so its regions have no layers");
}

bool is_compiled_file(const std::string& file) {
  const std::lock_guard lock(compiled_lines().mutex);
  return compiled_lines().by_file.count(file) != 0;
}

std::optional<CompiledLayer> layer_at(const PythonFrame& frame) {
  const std::lock_guard lock(compiled_lines().mutex);
  const auto& lines = compiled_lines().by_file[frame.file];
  const auto found = lines.find(frame.line);
  return found != lines.end() ? std::optional(found->second) : std::nullopt;
}

uint64_t compiled_lines_learnt() { return compiled_lines().learnt; }

}  // namespace igt
