// What a process asks of igt over its socket: one request, answered with one descriptor.
#pragma once

#include <array>
#include <cstdint>
#include "format/requests.h"

namespace igt {

// A collector and its recorder come from one build, so unlike the file, what they say to each other
// need not stay compatible. This only catches a mixed install.
constexpr uint32_t kProtocolVersion = 6;

enum class RequestKind : uint32_t {
  kRing,    // answered with the ring
  kExport,  // answered with a file that holds the summary so far
  // These have no answer, and the program's name in place of an extension.
  kTaken,         // another tool has this process's GPU work
  kEscaping,      // it starts a program that igt may be unable to follow
  kOpenClUnseen,  // its OpenCL loader starts, and igt's layer has not
  kOpenClSeen,    // that layer has started after all, or there is no driver
};

struct Request {
  uint32_t version = kProtocolVersion;
  RequestKind kind = RequestKind::kRing;
  std::array<char, 32> token{};
  std::array<char, 16> extension{};  // picks an export's format
};

// For a process that igt did not start: the argument of the collector's kAttachFunction.
constexpr const char* kAttachFunction = "igt_attach_1";
struct AttachRequest {
  uint32_t version = kProtocolVersion;
  std::array<char, 96> session{};
  std::array<char, 1024> cupti{};
};

}  // namespace igt
