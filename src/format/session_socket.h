// The socket over which a process asks the recorder for its ring. It is in the abstract
// namespace, so it needs no folder; a token keeps strangers out.
#pragma once

#include <string>

#include "base/file.h"
#include "format/requests.h"
#include "format/session_address.h"

namespace igt {

// Non-blocking. Empty on failure.
Fd listen_at(const SocketAddress& address);

// The same for an abstract name. Throws on failure.
Fd listen_on(const std::string& name);

// Empty where nobody listens there.
Fd connect_to(const std::string& name);

// The names that are listened on, of those that start that way.
std::vector<std::string> sockets_named(const std::string& start);
bool is_listened_on(const std::string& name);

// One byte, and the descriptor unless it is negative.
bool send_descriptor(int socket, int descriptor, char byte = 0);

// What that sent. Nothing where it has not come.
std::optional<std::pair<char, Fd>> take_descriptor(int socket);

// Sends the request to the recorder of `session` and waits, for a bounded time, for its answer.
// Empty where there is no recorder or it refuses.
Fd ask_recorder(const std::string& session, Request request);

}  // namespace igt
