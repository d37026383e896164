// Of the commands that run no program.
#pragma once

namespace igt {

constexpr int kCheckFailed = 1;
constexpr int kBadInput = 2;

}  // namespace igt
