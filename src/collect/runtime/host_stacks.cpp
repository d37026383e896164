#include "collect/runtime/host_stacks.h"

#include <memory>

#include "base/bytes.h"
#include "base/process.h"
#include "base/strings.h"
#include "collect/runtime/interpreter.h"
#include "collect/runtime/unwinding.h"
#include "stacks/autograd.h"

namespace igt {
namespace {

constexpr size_t kShortDepth = 32;

bool is_autograd_thread() {
  thread_local const bool is = is_autograd_thread_name(own_thread_name());
  return is;
}

}  // namespace

HostStacks::HostStacks(RingWriter& ring, bool whole)
    : ring_(ring),
      native_depth_(whole ? StackMessage::kDepthLimit - PythonReader::kDepthLimit : kShortDepth),
      whole_(whole) {}

uint32_t HostStacks::send_image(std::string_view cubin) {
  constexpr size_t kImagePieceBytes = 32 << 10;
  const uint32_t id = ++images_;
  for (size_t at = 0; at < cubin.size(); at += kImagePieceBytes) {
    ring_.write(Message::kImage, ImageMessage{id}, cubin.substr(at, kImagePieceBytes));
  }
  return id;
}

void HostStacks::start_again() {
  const std::lock_guard lock(mutex_);
  memo_ = {};
  by_addresses_.clear();
  natives_.clear();
  by_places_.clear();
  by_frames_.clear();
  codes_.clear();
  unsent_codes_.clear();
}

uint32_t HostStacks::code_id(CodeMessage::Kind kind, const std::string& name, uint32_t image) {
  const std::lock_guard lock(mutex_);
  return known_code(kind, name, image);
}

uint32_t HostStacks::stack_id(const std::vector<RawFrame>& frames) {
  const std::lock_guard lock(mutex_);
  return known_stack(frames);
}

uint32_t HostStacks::known_code(CodeMessage::Kind kind, const std::string& name, uint32_t image) {
  const auto [entry, is_new] = codes_.emplace(std::pair(name, image), codes_.size() + 1);
  if (is_new) {
    unsent_codes_.emplace_back(CodeMessage{entry->second, image, kind}, name.substr(0, kTextLimit));
    send_codes();
  }
  return entry->second;
}

// What a full ring turns away is tried again before the next stack, which may need it.
bool HostStacks::send_codes() {
  for (; !unsent_codes_.empty(); unsent_codes_.pop_front()) {
    const auto& [message, name] = unsent_codes_.front();
    if (!ring_.write(Message::kCode, message, name)) return false;
  }
  return true;
}

uint32_t HostStacks::known_stack(const std::vector<RawFrame>& frames) {
  const std::string bytes(reinterpret_cast<const char*>(frames.data()),
                          std::min(frames.size(), StackMessage::kDepthLimit) * sizeof(RawFrame));
  if (const auto known = by_frames_.find(bytes); known != by_frames_.end()) return known->second;
  const auto id = static_cast<uint32_t>(by_frames_.size() + 1);
  if (frames.empty() || id >= StackMessage::kIdLimit) return 0;
  if (!send_codes() || !ring_.write(Message::kStack, StackMessage{id}, bytes)) return 0;
  return by_frames_[bytes] = id;
}

// It lets go of the lock meanwhile: a library that is being loaded may call from its constructor.
uint32_t HostStacks::add_native(const std::vector<uint64_t>& addresses) {
  if (const auto known = by_addresses_.find(addresses); known != by_addresses_.end())
    return known->second;
  if (natives_.size() >= StackMessage::kIdLimit) return 0;
  std::vector<Module> modules;
  {
    const std::unique_ptr<std::mutex, void (*)(std::mutex*)> relock(
        &mutex_, [](std::mutex* mutex) { mutex->lock(); });
    mutex_.unlock();
    for (const uint64_t address : addresses) {
      const bool same = !modules.empty() && modules.back().has(address);
      modules.push_back(same ? Module(modules.back()) : module_at(address));
    }
  }
  std::vector<RawFrame> frames;
  for (size_t i = 0; i < addresses.size(); ++i) {
    if (modules[i].path.empty()) continue;
    frames.push_back(
        {known_code(CodeMessage::kHost, modules[i].path), 0, addresses[i] - modules[i].bias});
  }
  natives_.push_back(std::move(frames));
  return by_addresses_[addresses] = static_cast<uint32_t>(natives_.size());
}

// Fills in places_, and returns the way to read what they point to.
ProcessMemory HostStacks::read_python() {
  const Interpreter& python = interpreter();
  if (!python.reader) return ProcessMemory::unchecked();
  const uint64_t state = python.own_state();
  python.reader->walk(ProcessMemory::unchecked(), state, places_);
  if (!is_autograd_thread()) {
    if (!places_.empty()) last_python_state_ = state;
  } else if (places_.empty()) {
    const ProcessMemory memory(getpid());
    if (last_python_state_ != 0)
      python.reader->walk(memory, std::exchange(last_python_state_, 0), borrowed_places_);
    places_ = borrowed_places_;
    return memory;
  }
  return ProcessMemory::unchecked();
}

__attribute__((noinline)) uint32_t HostStacks::here(bool with_python) {
  const void* const frame = __builtin_frame_address(0);
  const Interpreter* python = whole_ || with_python ? &interpreter() : nullptr;
  std::unique_lock lock(mutex_);
  uint32_t native = memo_.find(frame);
  if (native == 0) {
    lock.unlock();
    Unwound unwound = unwind(native_depth_);
    auto& slots = unwound.slots;
    slots.erase(slots.begin(), std::find_if(slots.begin(), slots.end(),
                                            [&](const auto& slot) { return slot.place > frame; }));
    lock.lock();
    native = add_native(unwound.addresses);
    if (native != 0 && !slots.empty()) memo_.add(frame, slots, native);
  }
  if (native == 0 && whole_) ring_.count(LossStat::kStacksOverCap);
  return native != 0 ? with_places(native, python) : 0;
}

uint32_t HostStacks::python_here() {
  const Interpreter& python = interpreter();
  const std::lock_guard lock(mutex_);
  return with_places(0, &python);
}

uint32_t HostStacks::with_places(uint32_t native, const Interpreter* python) {
  places_.clear();
  const ProcessMemory memory = python != nullptr ? read_python() : ProcessMemory::unchecked();
  const uint64_t key = hash_of(places_, native);
  if (const auto known = by_places_.find(key); known != by_places_.end()) return known->second;
  if (by_places_.size() >= StackMessage::kIdLimit) {
    if (whole_) ring_.count(LossStat::kStacksOverCap);
    return 0;
  }
  if (whole_ && python->is_unknown && by_places_.empty()) {
    ring_.write(Message::kNote, NoteMessage{}, "Stacks have no Python frames: igt reads ",
                kPythonsRead);
  }
  std::vector<RawFrame> frames = native != 0 ? natives_[native - 1] : std::vector<RawFrame>();
  for (const PythonPlace& place : places_) {
    const auto found = python->reader->describe(memory, place);
    if (!found) continue;
    frames.push_back(
        {known_code(CodeMessage::kPython, found->function + '\0' + found->file), 0, found->line});
  }
  const uint32_t id = known_stack(frames);
  if (id != 0 || frames.empty()) by_places_[key] = id;
  return id;
}

}  // namespace igt
