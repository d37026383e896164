#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "format/facts.h"
#include "format/rows.h"

namespace igt {

// About what a state row takes in memory.
template <class Row>
size_t bytes_in(const Row& row) {
  size_t bytes = 128;
  Row::columns([&](int, auto field, Coding) {
    if constexpr (std::is_same_v<decltype(field(row)), const std::string&>) {
      bytes += field(row).size();
    }
  });
  return bytes;
}

inline bool has_losses(const std::map<std::string, Tally>& tallies) {
  return std::any_of(tallies.begin(), tallies.end(), [](const auto& entry) {
    return entry.second.is_loss != 0 && entry.second.count > 0;
  });
}

// The state rows of one recording: everything that its events refer to.
// Stating a row twice changes nothing, which is what lets segments restate them.
class Catalog {
 public:
  Catalog();

  void add(const Name& row);
  void add(const Scope& row);
  void add(const Process& row) { put(processes_, row.id, row); }
  void add(const Device& row) { put(devices_, row.id, row); }
  void add(const ClockPair& row) { put(clocks_, {row.device, row.source_ns}, row); }
  void add(const Fact& row) { put(facts_, row.key, row); }
  void add(const Tally& row) { put(tallies_, row.name, row); }
  void add(const Note& row);
  void add(const Run& row) { put(runs_, row.id, row); }
  void add(const End& row) { end_ = row; }
  void add(const Segment& /*row*/) {}
  void add(const Absence& row) { put(absences_, {row.device, row.metric}, row); }
  void add(const Frame& row);
  void add(const Pause& row) { put(pauses_, row.start_ns, row); }

  // Drops the clock pairs and pauses that no event from that time on depends on.
  void forget_before(int64_t time_ns);

  // Null where the id is 0, or its chunk was lost.
  const Name* find_name(NameId id) const { return find(names_, id); }
  const Scope* find_scope(ScopeId id) const { return find(scopes_, id); }
  const Frame* find_frame(FrameId id) const { return find(frames_, id); }
  const Process* find_process(ProcessId id) const { return find(processes_, id); }
  const Device* find_device(DeviceId id) const { return find(devices_, id); }

  // Empty for id 0, and a placeholder where the name's chunk was lost.
  std::string name(NameId id) const;

  // From the outermost range to the innermost. Empty for one deeper than any that igt writes.
  std::vector<const Scope*> path(ScopeId scope) const;

  // The same for a stack, from its outermost frame.
  std::vector<const Frame*> stack(FrameId frame) const;

  // By id, so that each comes after its parent.
  std::vector<const Scope*> scopes() const;
  std::vector<const Frame*> frames() const;

  // When recording last went on after a pause, as of that time. 0 before the first.
  int64_t resumed_ns(int64_t time_ns) const;

  // Reports count time from the start of the first run.
  int64_t origin_ns() const { return runs_.empty() ? 0 : runs_.begin()->second.start_ns; }

  template <class Key>
  typename Key::Value fact(const Key& key) const {
    const auto found = facts_.find(key.key());
    return Key::read(found != facts_.end() ? &found->second.value : nullptr);
  }

  using Clocks = std::map<std::pair<uint32_t, int64_t>, ClockPair>;  // by device and source time
  const Clocks& clocks() const { return clocks_; }
  const std::map<ProcessId, Process>& processes() const { return processes_; }
  const std::map<DeviceId, Device>& devices() const { return devices_; }
  const std::map<std::string, Fact>& facts() const { return facts_; }
  const std::map<std::string, Tally>& tallies() const { return tallies_; }
  const std::vector<Note>& notes() const { return notes_; }
  const std::map<uint32_t, Run>& runs() const { return runs_; }
  using Absences = std::map<std::pair<uint32_t, std::string>, Absence>;  // by device and metric
  const Absences& absences() const { return absences_; }
  const std::map<int64_t, Pause>& pauses() const { return pauses_; }
  const std::optional<End>& end() const { return end_; }

  // About the memory held, for a reader to check against its limit.
  size_t bytes() const { return bytes_; }

 private:
  template <class Map>
  void put(Map& map, const typename Map::key_type& key, const typename Map::mapped_type& row) {
    const auto [entry, is_new] = map.try_emplace(key);
    if (!is_new) bytes_ -= bytes_in(entry->second);
    // Swapped, not assigned, so that a shorter text gives back the room of a longer one.
    auto copy = row;
    std::swap(entry->second, copy);
    bytes_ += bytes_in(row);
  }

  template <class Map>
  static const typename Map::mapped_type* find(const Map& map, uint32_t id) {
    const auto found = map.find(id);
    return found != map.end() ? &found->second : nullptr;
  }

  std::unordered_map<uint32_t, Name> names_;
  std::unordered_map<uint32_t, Scope> scopes_;
  std::unordered_map<uint32_t, Frame> frames_;
  std::map<int64_t, Pause> pauses_;
  std::map<ProcessId, Process> processes_;
  std::map<DeviceId, Device> devices_;
  Clocks clocks_;
  std::map<std::string, Fact> facts_;
  std::map<std::string, Tally> tallies_;
  std::vector<Note> notes_;
  std::set<std::string> note_texts_;
  std::map<uint32_t, Run> runs_;
  Absences absences_;
  std::optional<End> end_;
  size_t bytes_ = 0;
};

// A device's time on the host's clock, by the pair of readings last taken before it.
int64_t host_time_ns(const Catalog& catalog, DeviceId device, int64_t source_ns);

}  // namespace igt
