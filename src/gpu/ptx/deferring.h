// For passes that look at accesses a few at a time, after they have happened.
#pragma once

#include "gpu/ptx/checks.h"
#include "gpu/ptx/emitter.h"

namespace igt::ptx {

// An access of one thread, with its operands as they were when it happened.
struct KeptAccess {
  Access access;  // of a fragment, the row that this lane stands for
  std::string condition;
};

class Deferring : protected Emitter {
 protected:
  // More would keep too many registers alive.
  static constexpr size_t kMostDeferred = 12;

  Deferring(const Program& program, Function& function, const char* name)
      : Emitter(program, function, written_, name) {}

  // Nothing where its size is known only as it runs. Call it before its statement is added.
  std::optional<KeptAccess> keep(const Statement& statement, const Access& given);

  // In 32 bits for shared memory, and else in 64.
  std::string address_of(const Access& kept);

  Statements written_;
};

}  // namespace igt::ptx
