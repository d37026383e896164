// What igt says to 'igt remote-side' over ssh. Each transfer states where it goes on from, so a new
// connection takes up what a dropped one left.
#pragma once

#include <poll.h>

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "base/file.h"
#include "cli/outputs/remote_folder.h"

namespace igt::remote {

constexpr const char* kCommand = "remote-side";
constexpr const char* kGreeting = "igt-link-2";  // a line; packets follow it

constexpr size_t kPieceBytes = 256 << 10, kWindowBytes = 1 << 20;

struct Packet {
  enum Kind : uint8_t {
    // To the other host.
    kHave,    // `number` bytes of the file `name` have come
    kStart,   // in the folder `name`, with patience `number`; `data` has the words, zero-ended
    kOpen,    // the job `name`. `number` is 1 where it has been started
    kInput,   // standard input from `number` on; empty at its end
    kSignal,  // `number`
    kDone,    // all has come, and the folder can go
    // Both ways.
    kData,  // of the file `name`, from `number` on
    // From there.
    kTaken,    // `number` bytes of standard input; `name` is the job's folder
    kEnded,    // with the status `number`, and all is sent
    kRefused,  // `name` says why, and `data` what to do
  };
  Kind kind;
  int64_t number = 0;
  std::string name = {}, data = {};

  template <class Visit>
  void fields(Visit& visit) {
    visit(kind, number, name, data);
  }
};

// It never blocks, so neither side can wait for the other to read.
class Link {
 public:
  Link(Fd in, Fd out);

  void send(const Packet& packet);
  void send_bytes(std::string_view bytes) { unsent_.append(bytes); }
  bool has_room() const { return unsent_.size() < kWindowBytes; }

  // Moves what can be moved, waiting that long for it or for `also`. False once it has closed.
  bool pump(int patience_ms, const std::vector<int>& also = {});

  // Throws where what has come is no packet.
  std::optional<Packet> next();
  std::optional<std::string> next_line();

 private:
  Fd in_, out_;
  std::string unsent_, unread_;
};

}  // namespace igt::remote
