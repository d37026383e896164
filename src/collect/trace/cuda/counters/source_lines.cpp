#include "collect/trace/cuda/counters/source_lines.h"

#include "base/strings.h"

namespace igt {
namespace {

constexpr size_t kByteCap = 512 << 20;

}  // namespace

void SourceLines::add_cubin(std::string_view cubin) {
  if (!contains(cubin, ".debug_line")) return;
  CUpti_GetCubinCrcParams request{CUpti_GetCubinCrcParamsSize, cubin.size(), cubin.data(), 0};
  IGT_CUPTI(api_, cuptiGetCubinCrc, &request);
  const std::lock_guard lock(mutex_);
  if (cubins_.count(request.cubinCrc) != 0 || bytes_ + cubin.size() > kByteCap) return;
  cubins_[request.cubinCrc].bytes = cubin;
  bytes_ += cubin.size();
}

SourceLines::Line SourceLines::line_of(const PcSampler::Place& place) {
  const std::lock_guard lock(mutex_);
  const auto found = cubins_.find(place.cubin_crc);
  if (found == cubins_.end()) return {};
  Cubin& cubin = found->second;
  const auto [entry, is_new] = cubin.lines.try_emplace({place.function, place.offset});
  Line& line = entry->second;
  if (!is_new) return line;

  CUpti_GetSassToSourceCorrelationParams request{};
  request.size = CUpti_GetSassToSourceCorrelationParamsSize;
  request.cubin = cubin.bytes.data();
  request.cubinSize = cubin.bytes.size();
  request.functionName = place.function;
  request.pcOffset = place.offset;
  const CUptiResult result = api_.find<decltype(cuptiGetSassToSourceCorrelation)>(
      "cuptiGetSassToSourceCorrelation")(&request);
  using Text = std::unique_ptr<char, void (*)(void*)>;
  const Text file(request.fileName, std::free);
  const Text folder(request.dirName, std::free);
  if (result != CUPTI_SUCCESS || !file || request.lineNumber == 0) return line;
  line = {file.get(), request.lineNumber};
  if (folder && *folder != '\0' && *file != '/')
    line.file.insert(0, std::string(folder.get()) + "/");
  return line;
}

}  // namespace igt
