// The numbers of the fields of Perfetto's messages that igt uses.
#pragma once

#include <cstdint>

namespace igt::perfetto {

constexpr uint32_t kTracePacket = 1;
constexpr char kPacketStart = 0x0A;  // that field's key

constexpr uint32_t kPacketTime = 8, kPacketSequence = 10, kPacketEvent = 11, kPacketTrack = 60;

constexpr uint32_t kTrackId = 1, kTrackName = 2, kTrackParent = 5, kTrackCounter = 8;
constexpr uint32_t kCounterUnit = 6;

constexpr uint32_t kEventAnnotation = 4, kEventType = 9, kEventTrack = 11, kEventCategory = 22,
                   kEventName = 23, kEventValue = 44, kEventFlow = 47;
constexpr int32_t kBegin = 1, kEnd = 2, kInstant = 3, kCounter = 4;

constexpr uint32_t kAnnotationInteger = 4, kAnnotationReal = 5, kAnnotationText = 6,
                   kAnnotationName = 10;

}  // namespace igt::perfetto
