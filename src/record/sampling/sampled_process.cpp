#include "record/sampling/sampled_process.h"

#include "base/file.h"
#include "base/strings.h"

namespace igt {
namespace {

constexpr size_t kCodeCap = 1 << 17, kPlacesKept = 1 << 16;

}  // namespace

uint32_t CodeIds::id_of(CodeMessage::Kind kind, const std::string& text) {
  if (const auto known = ids_.find(text); known != ids_.end()) return known->second;
  if (ids_.size() == kCodeCap) return 0;
  const auto id = static_cast<uint32_t>(ids_.size() + 1);
  added_.emplace_back(CodeMessage{id, 0, kind}, text);
  return ids_[text] = id;
}

SampledProcess::SampledProcess(pid_t pid, CodeFiles& images, CodeIds& codes)
    : space_(pid, images), codes_(codes) {
  for (const AddressSpace::Code& code : space_.code()) {
    const std::string name = file_name(*code.path);
    const auto runtime = starts_with(name, "python") || starts_with(name, "libpython")
                             ? code.image->exported("_PyRuntime")
                             : std::nullopt;
    if (!runtime) continue;
    runtime_ = code.bias + *runtime;
    const size_t dot = name.find("3.");
    char* end = nullptr;
    const long minor = dot != std::string::npos ? std::strtol(&name[dot + 2], &end, 10) : 0;
    if (minor != 0 && *end != 't') python_ = PythonReader::of_version(static_cast<int>(minor));
  }
}

void SampledProcess::find_python_threads() {
  if (python_) python_states_ = python_->thread_states(space_.memory(), runtime_);
  last_places_.clear();
}

void SampledProcess::add_native(const Registers& registers, std::string_view top,
                                std::vector<RawFrame>& frames) {
  Walked walked = walk_stack(space_, registers, top);
  if (walked.left_known_code && refresh_period_.due(now_ns())) {  // a library may be new
    space_.refresh();
    walked = walk_stack(space_, registers, top);
  }
  const std::string* path = nullptr;
  uint32_t id = 0;
  for (const uint64_t address : walked.addresses) {
    const AddressSpace::Code& code = *space_.code_at(address);
    if (std::exchange(path, code.path) != code.path) id = codes_.id_of(CodeMessage::kHost, *path);
    frames.push_back({id, 0, address - code.bias});
  }
}

void SampledProcess::add_python(uint32_t thread, std::vector<RawFrame>& frames) {
  const auto state = python_states_.find(thread);
  if (!python_ || state == python_states_.end()) return;
  std::vector<PythonPlace>& places = last_places_[thread];
  python_->walk_again(space_.memory(), state->second, places);
  if (described_.size() > kPlacesKept) described_.clear();
  for (const PythonPlace& place : places) {
    RawFrame& frame = described_[{place.code, place.identity, place.byte_offset}];
    if (const auto found =
            frame.code == 0 ? python_->describe(space_.memory(), place) : std::nullopt)
      frame = {codes_.id_of(CodeMessage::kPython, found->function + '\0' + found->file), 0,
               found->line};
    if (frame.code != 0) frames.push_back(frame);
  }
}

}  // namespace igt
