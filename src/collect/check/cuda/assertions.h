// The driver tells nobody which device-side assertion failed. It only prints it, so igt listens.
#pragma once

#include <string>

namespace igt::mem {

// Once the driver is loaded.
void listen_for_assertions();

// "FILE:LINE: FUNCTION: block: [0,0,0], thread: [0,0,0] Assertion `…` failed.", or nothing yet.
std::string first_failed_assertion();

}  // namespace igt::mem
