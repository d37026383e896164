// What the commands show.
#pragma once

#include "stacks/source_frame.h"
#include "tools/prof/debug/breakpoints.h"
#include "tools/prof/debug/language.h"
#include "tools/prof/debug/transcript.h"

namespace igt::debug {

using Frames = std::vector<SourceFrame>;

// A thread at a call.
struct Stop {
  int64_t thread_number = 0;
  pid_t pid = 0;
  StoppedCall call;
  Frames frames = {};
  std::string reason = {};  // breakpoint, error, step, finish, profile or interrupt
  std::vector<Breakpoint> hits = {};
};

Answer stop_answer(const Stop& stop, size_t others_stopped);
Answer arguments_answer(const StoppedCall& call);
Answer result_answer(const StoppedCall& call);
Answer stack_answer(const Frames& frames, size_t most);
Answer threads_answer(const std::vector<const Stop*>& stops, const Stop* current);

// Like "after an error of cl*".
std::string describe(const Trigger& trigger);
Answer breakpoint_answer(const Breakpoint& added);
Answer breakpoints_answer(std::vector<Breakpoint> breakpoints);

// Those of that topic.
Answer objects_answer(Topic topic, std::vector<ListedObject> objects,
                      const std::function<Frames(uint32_t stack)>& frames_of);

// Lines for people alone.
Answer remark(const std::string& text);

}  // namespace igt::debug
