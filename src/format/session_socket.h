// The socket over which a process asks the recorder for its ring. It is in the abstract
// namespace, so it needs no folder and leaves nothing behind; a token keeps strangers out.
#pragma once

#include <string>

#include "base/file.h"
#include "format/messages.h"

namespace igt {

// Non-blocking. Throws on failure.
Fd listen_on(const std::string& name);

bool send_descriptor(int socket, int descriptor);

// Sends the request to the recorder of `session` and waits, for a bounded time, for its answer.
// Empty where there is no recorder or it refuses.
Fd ask_recorder(const std::string& session, Request request);

}  // namespace igt
