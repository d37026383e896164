#include "stacks/python_reader.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/numbers.h"
#include "base/utf8.h"

namespace igt {

// Offsets in CPython's structures on 64-bit Linux, as offsetof gives them for each release.
struct PythonReader::Layout {
  int minor;
  uint16_t main_interpreter, first_thread;
  uint16_t thread_id;  // a pthread_t before 3.11
  uint16_t frame;      // in 3.11 and 3.12, a _PyCFrame with the frame at `in_cframe`
  int16_t in_cframe;
  uint16_t previous, code, instruction, owner;
  uint16_t name, file, first_line, line_table, bytecode;
  uint16_t ascii_text, wide_text;
  uint16_t locals;
};

namespace {

constexpr PythonReader::Layout kLayouts[] = {
    {8, 40, 8, 176, 24, -1, 24, 32, 104, 0, 112, 104, 40, 120, 0, 48, 72, 360},
    {9, 40, 8, 176, 24, -1, 24, 32, 104, 0, 112, 104, 40, 120, 0, 48, 72, 360},
    {10, 40, 8, 176, 24, -1, 24, 32, 96, 0, 112, 104, 40, 120, 0, 48, 72, 352},
    {11, 48, 16, 160, 56, 8, 48, 32, 56, 69, 128, 112, 72, 136, 184, 48, 72, 72},
    {12, 48, 72, 144, 56, 0, 8, 0, 56, 70, 128, 112, 68, 136, 192, 40, 56, 72},
    {13, 640, 7344, 160, 72, -1, 8, 0, 56, 70, 128, 112, 68, 136, 200, 40, 56, 72},
    {14, 816, 7344, 160, 72, -1, 8, 0, 56, 74, 128, 112, 68, 136, 208, 40, 56, 80},
    {15, 944, 7336, 184, 72, -1, 8, 0, 56, 74, 128, 112, 68, 136, 208, 40, 56, 80}};

constexpr uint64_t kNextThread = 8, kLength = 16, kTextState = 32, kBytesData = 32;
constexpr uint8_t kFirstOwnerOfNoCode = 3;  // the interpreter's own frames, where C calls it
constexpr uint64_t kLongestText = 4096, kLongestTable = 1 << 20, kMostThreads = 4096;

// Where glibc keeps a thread's id.
#if defined(__x86_64__)
constexpr uint64_t kIdInPthread = 0x2d0;
#else
constexpr uint64_t kIdInPthread = 0xd0;
#endif

template <class Value>
Value field(const char* bytes, size_t offset) {
  Value value;
  std::memcpy(&value, bytes + offset, sizeof value);
  return value;
}

// Pairs of a length in bytes and a change of line. Up to 3.9 the change comes after that length.
int64_t delta_in_pairs(int minor, std::string_view table, int64_t byte_offset) {
  int64_t delta = 0, end = 0;
  for (size_t i = 0; i + 1 < table.size(); i += 2) {
    end += static_cast<uint8_t>(table[i]);
    if (minor < 10 && end > byte_offset) break;
    const auto change = static_cast<int8_t>(table[i + 1]);
    if (minor < 10 || change != INT8_MIN) delta += change;
    if (end > byte_offset) break;
  }
  return delta;
}

// Each entry starts with its top bit set, then four bits for its form and three for its length.
int64_t delta_in_entries(std::string_view table, int64_t byte_offset) {
  int64_t delta = 0, end = 0;
  for (size_t i = 0; i < table.size() && end <= byte_offset; ++i) {
    const auto head = static_cast<uint8_t>(table[i]);
    if (head < 0x80) continue;
    const int form = head >> 3 & 15;
    end += int64_t{2} * ((head & 7) + 1);
    if (form >= 10 && form <= 12) delta += form - 10;
    if (form != 13 && form != 14) continue;
    int64_t value = 0;
    for (size_t at = i + 1, shift = 0; at < table.size() && shift < 36; ++at, shift += 6) {
      value |= int64_t{table[at] & 63} << shift;
      if ((table[at] & 64) == 0) break;
    }
    delta += (value & 1) != 0 ? -(value >> 1) : value >> 1;
  }
  return delta;
}

}  // namespace

int64_t python_line_delta(int minor, std::string_view table, int64_t byte_offset) {
  if (byte_offset < 0) return 0;
  return minor >= 11 ? delta_in_entries(table, byte_offset)
                     : delta_in_pairs(minor, table, byte_offset);
}

uint64_t hash_of(const std::vector<PythonPlace>& places, uint64_t seed) {
  seed = mix(1, seed);
  for (const PythonPlace& place : places)
    seed = mix(mix(seed, place.identity), static_cast<uint64_t>(place.byte_offset));
  return seed;
}

std::optional<PythonReader> PythonReader::of_version(int minor) {
  for (const Layout& layout : kLayouts) {
    if (layout.minor == minor) return PythonReader(layout);
  }
  return std::nullopt;
}

template <class ReadFrame>
void PythonReader::walk(const ProcessMemory& memory, uint64_t state, ReadFrame read_frame,
                        const std::vector<PythonPlace>& known,
                        std::vector<PythonPlace>& places) const {
  const Layout& at = *layout_;
  places.clear();
  uint64_t frame = state != 0 ? memory.get(state + at.frame) : 0;
  if (at.in_cframe >= 0 && frame != 0) frame = memory.get(frame + at.in_cframe);
  const size_t frame_bytes = at.owner != 0 ? at.owner + 1 : at.instruction + sizeof(int32_t);
  std::array<char, 112> frame_room{};
  std::array<char, 136> code_room{};
  for (size_t steps = 0; steps < 2 * kDepthLimit && places.size() < kDepthLimit; ++steps) {
    const char* const bytes = read_frame(frame, frame_room.data(), frame_bytes);
    if (bytes == nullptr) return;
    const uint64_t own = std::exchange(frame, field<uint64_t>(bytes, at.previous));
    if (at.owner != 0 && field<uint8_t>(bytes, at.owner) >= kFirstOwnerOfNoCode) continue;
    const uint64_t address = field<uint64_t>(bytes, at.code) & ~uint64_t{7};  // tagged from 3.14
    const int64_t offset =
        at.bytecode != 0
            ? static_cast<int64_t>(field<uint64_t>(bytes, at.instruction) - address - at.bytecode)
            : int64_t{field<int32_t>(bytes, at.instruction)} * (at.minor == 10 ? 2 : 1);
    const auto same = std::find_if(known.begin(), known.end(),
                                   [&](const PythonPlace& each) { return each.code == address; });
    if (same != known.end()) {
      places.push_back({address, same->identity, offset, own});
      continue;
    }
    const char* const code = memory.view(address, code_room.data(), code_room.size());
    if (code == nullptr) return;
    const uint64_t texts =
        mix(field<uint64_t>(code, at.name), field<uint64_t>(code, at.file) << 16);
    places.push_back(
        {address, mix(mix(texts, address), field<uint32_t>(code, at.first_line)), offset, own});
  }
}

void PythonReader::walk(const ProcessMemory& memory, uint64_t state,
                        std::vector<PythonPlace>& places) const {
  walk(memory, state, [&](auto... where) { return memory.view(where...); }, {}, places);
}

// From 3.11 on, frames lie side by side, with some on the C stack between them in the chain.
void PythonReader::walk_again(const ProcessMemory& memory, uint64_t state,
                              std::vector<PythonPlace>& places) const {
  constexpr uint64_t kPageBytes = 4096;
  std::map<uint64_t, std::array<char, kPageBytes>> pages;
  const auto read_frame = [&](uint64_t address, char* room, size_t bytes) -> const char* {
    const uint64_t offset = address % kPageBytes;
    if (layout_->minor < 11 || offset + bytes > kPageBytes)
      return memory.view(address, room, bytes);
    const auto [page, is_new] = pages.try_emplace(address - offset);
    if (is_new && !memory.read(page->first, page->second.data(), kPageBytes)) return nullptr;
    return &page->second[offset];
  };
  walk(memory, state, read_frame, std::exchange(places, {}), places);
}

std::optional<std::string> PythonReader::text_at(const ProcessMemory& memory,
                                                 uint64_t object) const {
  if (object == 0) return std::nullopt;
  const uint64_t length = memory.get(object + kLength);
  const auto state = memory.get<uint8_t>(object + kTextState);
  const size_t width = state >> 2 & 7;
  const bool compact = (state & 32) != 0, ascii = (state & 64) != 0;
  if (!compact || length > kLongestText || (width != 1 && width != 2 && width != 4))
    return std::nullopt;
  std::string units(length * width, '\0');
  const uint64_t data = object + (ascii ? layout_->ascii_text : layout_->wide_text);
  if (!memory.read(data, units.data(), units.size())) return std::nullopt;
  std::string text;
  for (size_t at = 0; at < units.size(); at += width) {
    uint32_t code = 0;
    std::memcpy(&code, &units[at], width);
    append_utf8(code, text);
  }
  return text;
}

std::optional<PythonFrame> PythonReader::describe(const ProcessMemory& memory,
                                                  const PythonPlace& place) const {
  const Layout& at = *layout_;
  auto function = text_at(memory, memory.get(place.code + at.name));
  auto file = text_at(memory, memory.get(place.code + at.file));
  const uint64_t object = memory.get(place.code + at.line_table);
  if (!function || !file || object == 0) return std::nullopt;
  std::string table(std::min(memory.get(object + kLength), kLongestTable), '\0');
  if (!memory.read(object + kBytesData, table.data(), table.size())) return std::nullopt;
  const int64_t line = memory.get<int32_t>(place.code + at.first_line) +
                       python_line_delta(at.minor, table, place.byte_offset);
  return PythonFrame{std::move(*function), std::move(*file),
                     static_cast<uint32_t>(std::max<int64_t>(line, 0))};
}

uint64_t PythonReader::first_argument(const PythonPlace& place) const {
  return ProcessMemory::unchecked().get(place.frame + layout_->locals) & ~uint64_t{7};
}

std::map<uint32_t, uint64_t> PythonReader::thread_states(const ProcessMemory& memory,
                                                         uint64_t runtime) const {
  const Layout& at = *layout_;
  std::map<uint32_t, uint64_t> states;
  const uint64_t interpreter = memory.get(runtime + at.main_interpreter);
  uint64_t state = interpreter != 0 ? memory.get(interpreter + at.first_thread) : 0;
  for (size_t left = kMostThreads; state != 0 && left > 0; --left) {
    const uint64_t id = memory.get(state + at.thread_id);
    // The oldest counts: a state that is still being set up has its maker's id.
    states[at.minor >= 11 ? static_cast<uint32_t>(id) : memory.get<uint32_t>(id + kIdInPthread)] =
        state;
    state = memory.get(state + kNextThread);
  }
  return states;
}

}  // namespace igt
