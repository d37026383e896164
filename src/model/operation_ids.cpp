#include "model/operation_ids.h"

#include "base/pattern.h"

namespace igt {
namespace {

constexpr size_t kLongestOperationName = 1000;

// A name ends in one of these, or else in a module.
constexpr std::string_view kJaxPrimitives =
    "dot_general conv_general_dilated add add_any sub mul div neg max min exp log log1p tanh erf "
    "logistic sqrt rsqrt pow integer_pow square abs sign sin cos select_n convert_element_type "
    "broadcast_in_dim reshape transpose squeeze slice dynamic_slice dynamic_update_slice "
    "concatenate pad gather scatter* reduce* cum* argmax argmin iota sort top_k eq ne lt le gt ge "
    "and or not xor shift_* psum all_gather all_to_all ppermute random_* threefry* *_call";

// The text after `key`, up to the next of XLA's keys.
std::string_view value_in(std::string_view text, std::string_view key) {
  const size_t at = text.find(key);
  if (at == std::string_view::npos) return {};
  text.remove_prefix(at + key.size());
  return text.substr(0, std::min({text.find(",hlo_op="), text.find(",unique_"), text.find('#')}));
}

}  // namespace

NameId OperationIds::text_id(std::string_view text) {
  return text.empty() ? NameId() : recording_.name_id(Recording::NameKind::kPlace, text);
}

FrameId OperationIds::inside(FrameId parent, Frame::Kind kind, NameId name, NameId inputs) {
  // Shapes can go on changing for ever, and must leave room for the rest.
  if (inputs == kOtherName || !recording_.has_spare_frames()) inputs = 0;
  return name != 0 ? recording_.frame_id({0, parent, name, 0, 0, 0, kind, 0, inputs}) : parent;
}

FrameId OperationIds::of_module(Phase phase, std::string_view model, std::string_view path) {
  FrameId id =
      inside(0, Frame::kPhase,
             text_id(phase != Phase::kOther ? kPhaseWords.at(static_cast<size_t>(phase)) : ""));
  for (const std::string_view name : {model, path}) id = inside(id, Frame::kModule, text_id(name));
  return id;
}

FrameId OperationIds::of_jax_name(std::string_view name, std::string_view kernel) {
  name = name.substr(0, kLongestOperationName);
  const Phase phase = contains(name, "transpose(") ? Phase::kBackward
                      : contains(name, "jvp(")     ? Phase::kForward
                                                   : Phase::kOther;
  std::vector<std::string> parts;
  for (std::string part : split(name, '/')) {
    // Functions that were compiled, and the formulas of einsum, are no modules.
    if (contains(part, "jit(") || contains(part, "->")) continue;
    part = part.substr(part.rfind('(') + 1);
    part.resize(std::min(part.find(')'), part.size()));
    if (!part.empty()) parts.push_back(std::move(part));
  }
  std::string operation(kernel.substr(0, kernel.find_last_not_of("._0123456789") + 1));
  if (!parts.empty() && matches_any(kJaxPrimitives, parts.back())) {
    operation = parts.back();
    parts.pop_back();
  }
  const std::string model = parts.empty() ? "" : parts.front();
  if (!parts.empty()) parts.erase(parts.begin());
  return inside(of_module(phase, model, join(parts, ".")), Frame::kOperator, text_id(operation));
}

FrameId OperationIds::of_scope(ScopeId id) {
  const auto [known, is_new] = scopes_.try_emplace(id);
  if (!is_new) return known->second;
  const std::vector<const Scope*> path = recording_.catalog().path(id);
  for (auto scope = path.rbegin(); scope != path.rend(); ++scope) {
    const std::string name = recording_.catalog().name((*scope)->name);
    // A command buffer is a whole graph.
    if (!starts_with(name, "Thunk:#") || starts_with(name, "Thunk:#hlo_op=command_buffer"))
      continue;
    return known->second = of_jax_name(value_in(name, "#name="), value_in(name, "hlo_op="));
  }
  return 0;
}

}  // namespace igt
