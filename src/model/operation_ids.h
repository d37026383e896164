#pragma once

#include "model/recording.h"
#include "stacks/autograd.h"

namespace igt {

// Makes the frames of which a Work's operation consists.
class OperationIds {
 public:
  explicit OperationIds(Recording& recording) : recording_(recording) {}

  NameId text_id(std::string_view text);
  FrameId inside(FrameId parent, Frame::Kind kind, NameId name, NameId inputs = {});

  // Either text may be empty.
  FrameId of_module(Phase phase, std::string_view model, std::string_view path);

  // From the name that JAX gives an operation, such as
  // "jit(step)/jvp(Net)/attn0/query/dot_general". `kernel` names the operator where a fusion of
  // several has only their common scope.
  FrameId of_jax_name(std::string_view name, std::string_view kernel);

  // The same from the innermost range, where that is XLA's for a kernel. Otherwise 0.
  FrameId of_scope(ScopeId id);

 private:
  Recording& recording_;
  std::unordered_map<uint32_t, FrameId> scopes_;
};

}  // namespace igt
