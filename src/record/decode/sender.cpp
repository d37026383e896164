#include "record/decode/sender.h"

#include "base/clock.h"
#include "format/validate.h"

namespace igt {
namespace {

constexpr int64_t kClockSlackNs = 60 * kSecond;

}  // namespace

void Sender::on_name(ByteReader record) {
  const uint32_t id = record.read<NameMessage>().id;
  require_possible(id > kOtherName && id < NameMessage::kIdLimit);
  if (id >= names_.size()) names_.resize(id + 1);
  names_[id] = recording.name_id(Recording::NameKind::kSymbol, record.rest());
}

void Sender::on_device(ByteReader record) {
  const auto message = record.read<DeviceMessage>();
  require_possible(message.id < DeviceMessage::kIdLimit);
  devices_[message.id].id = registry_.id_of(message, record.rest().substr(0, kDeviceTextLimit));
  registry_.add_user(devices_[message.id].id, process);
}

void Sender::on_rank() {
  for (const auto& [local, device] : devices_) registry_.add_user(device.id, process);
}

DeviceId Sender::device_named(uint32_t local_name) {
  if (name(local_name) == 0) return 0;
  DeviceId& id = named_devices_[local_name];
  if (id != 0) return id;
  const std::string text = recording.catalog().name(name(local_name));
  return id = registry_.id_of({0, DeviceMessage::kNoOrdinal}, text.substr(0, kDeviceTextLimit));
}

void Sender::on_clock_pair(const ClockPair& pair) {
  require_possible(is_valid(pair) && is_plausible(pair.host_ns));
  LocalDevice& local = device(pair.device);
  local = {registry_.add_clock_pair(local.id, pair), pair.host_ns - pair.source_ns};
}

Sender::LocalDevice& Sender::device(uint32_t local) {
  require_possible(local < DeviceMessage::kIdLimit);
  LocalDevice& known = devices_[local];
  // Memory can migrate to a device on which the process has no context.
  if (known.id == 0) known.id = registry_.id_of({local, local, Api::kNone, {}}, "(unknown device)");
  return known;
}

FrameId Sender::stack(uint32_t local) {
  require_possible(local < StackMessage::kIdLimit);
  const auto [known, is_new] = stack_ids_.try_emplace(local);
  if (is_new) known->second = frames_.id_of(stacks.resolve(local).frames);
  return known->second;
}

bool Sender::is_plausible(int64_t host_ns) const {
  return host_ns > 0 && host_ns >= earliest_ns_ - kClockSlackNs &&
         host_ns <= time_ns + kClockSlackNs;
}

void Sender::accept_times(int64_t start_ns, int64_t duration_ns) {
  require_possible(is_plausible(start_ns) && valid_duration(duration_ns) &&
                   is_plausible(start_ns + duration_ns));
  last_event_ns_ = std::max(last_event_ns_, start_ns + duration_ns);
}

}  // namespace igt
