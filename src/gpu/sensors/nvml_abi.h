// The part of NVML that igt reads, stated by hand so that it builds with none of NVIDIA's headers.
#pragma once

#include <array>
#include <cstdint>

namespace igt::nvml {

using Handle = void*;

enum Result : int {
  kSuccess = 0,
  kInvalidArgument = 2,
  kNotSupported = 3,
  kNoPermission = 4,
  kNotFound = 6,
  kFunctionNotFound = 13,
  kGpuIsLost = 15
};

enum FieldId : unsigned {
  kPowerCapTime = 74,
  kSyncBoostTime = 76,
  kMemoryTemperature = 82,
  kLastSecondsPower = 185,
  kInstantPower = 186,
  kThermalTime = 269,
  kHardwareThermalTime = 270,
  kPowerBrakeTime = 271
};

enum Reason : uint64_t {
  kApplicationClocks = 0x2,
  kPowerCap = 0x4,
  kHardwareSlowdown = 0x8,
  kSyncBoost = 0x10,
  kThermal = 0x20,
  kHardwareThermal = 0x40,
  kPowerBrake = 0x80,
  kDisplayClocks = 0x100
};

constexpr int kGpuTemperature = 0;
constexpr int kSmClock = 1, kMemoryClock = 2;
constexpr int kPowerSamples = 0;

enum ValueType : int { kDouble, kUnsigned, kUnsignedLong, kUnsigned64, kSigned64, kSigned, kShort };

union Value {
  uint64_t as_unsigned64;
  double as_double;
  uint32_t as_unsigned;
  int32_t as_signed;
  uint16_t as_short;
};

struct Field {
  unsigned id, scope;
  int64_t time_us, latency_us;
  ValueType type;
  int result;
  Value value;
};

struct Sample {
  uint64_t time_us;  // on the calendar clock
  Value value;
};

struct Utilization {
  unsigned gpu, memory;
};

struct Memory {
  unsigned version = sizeof(Memory) | 2U << 24;
  uint64_t total = 0, reserved = 0, free = 0, used = 0;
};

struct PciInfo {
  std::array<char, 16> short_address;
  unsigned domain, bus, device, device_id, subsystem_id;
  std::array<char, 32> address;
};

}  // namespace igt::nvml
