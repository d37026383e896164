// The ids that rows refer to each other by. Id 0 means "none" in every table.
#pragma once

#include <cstdint>
#include <functional>
#include <type_traits>

namespace igt {

// How a column is stored, and which table its values refer to.
enum class Coding { kPlain, kDelta, kName, kScope, kProcess, kDevice, kFrame };

// It is stored and indexed as a number, but an id of one table is never taken for one of another.
template <Coding Table>
class Id {
 public:
  static constexpr Coding kTable = Table;

  // NOLINTBEGIN(google-explicit-constructor)
  constexpr Id(uint32_t number = 0) : number_(number) {}
  constexpr operator uint32_t() const { return number_; }
  // NOLINTEND(google-explicit-constructor)

  template <Coding Other>
  Id(Id<Other> other) = delete;
  template <Coding Other, std::enable_if_t<Other != Table, int> = 0>
  bool operator==(Id<Other> other) const = delete;
  template <Coding Other, std::enable_if_t<Other != Table, int> = 0>
  bool operator!=(Id<Other> other) const = delete;

  constexpr uint32_t number() const { return number_; }

 private:
  uint32_t number_;
};

using NameId = Id<Coding::kName>;
using ScopeId = Id<Coding::kScope>;
using ProcessId = Id<Coding::kProcess>;
using DeviceId = Id<Coding::kDevice>;
using FrameId = Id<Coding::kFrame>;  // of a stack: its innermost frame

constexpr NameId kOtherName = 1;  // stands for every name past the byte cap
constexpr uint32_t kIdLimit = 1U << 20;
constexpr uint32_t kLastDeviceId = 4096;

template <class Member>
constexpr Coding kCodingOf = Coding::kPlain;
template <Coding Table>
inline constexpr Coding kCodingOf<Id<Table>> = Table;

}  // namespace igt

template <igt::Coding Table>
// NOLINTNEXTLINE(bugprone-std-namespace-modification): it is for a type of igt's own
struct std::hash<igt::Id<Table>> : std::hash<uint32_t> {};
