#include "model/frame_ids.h"

#include <utility>

#include "base/cpp_names.h"
#include "base/strings.h"
#include "stacks/code_file.h"
#include "stacks/tidying.h"

namespace igt {
namespace {

constexpr size_t kFunctionsKept = 1 << 16, kLongestName = 300;

// PyTorch's dispatcher puts several of these between any two frames that say something.
bool is_plumbing(std::string_view function) {
  return starts_with(function, "c10::impl::") || starts_with(function, "c10::Dispatcher::") ||
         starts_with(function, "c10::KernelFunction::") ||
         starts_with(function, "c10::BoxedKernel::");
}

// The text between the two, where the function is no more than that.
std::string between(const std::string& function, std::string_view start, std::string_view end) {
  const size_t around = start.size() + end.size();
  if (function.size() <= around || !starts_with(function, start) || !ends_with(function, end))
    return {};
  return function.substr(start.size(), function.size() - around);
}

}  // namespace

// Each has a schema, such as "add_.Tensor(Tensor(a!) self, Tensor other) -> Tensor(a!)".
std::map<std::string, std::string> operator_names_in(std::string_view constants) {
  std::map<std::string, std::string> names;
  for (size_t at = 0; (at = constants.find(") -> ", at)) != std::string_view::npos;) {
    std::string_view schema = constants.substr(constants.rfind('\0', at) + 1);
    if (starts_with(schema, "aten::")) schema.remove_prefix(6);
    std::string whole(schema.substr(0, std::min(schema.find('('), kLongestName)));
    const std::string name = whole.substr(0, whole.find('.'));
    std::replace(whole.begin(), whole.end(), '.', '_');
    names.emplace(whole, name);
    at = constants.find('\0', at);
  }
  return names;
}

// Empty for any other function.
std::string FrameIds::operator_in(const std::string& function, const std::string& library) {
  std::string name = between(function, "at::_ops::", "::call");
  if (name.empty()) name = between(function, "at::_ops::", "::redispatch");
  if (name.empty()) return between(function, "torch::autograd::generated::", "::apply");
  auto [names, is_new] = operators_.try_emplace(library);
  if (is_new) names->second = operator_names_in(CodeFile(library).section(".rodata"));
  const auto known = names->second.find(name);
  return "aten::" + (known != names->second.end() ? known->second : name);
}

NameId FrameIds::text_id(std::string_view text) {
  return text.empty() ? NameId() : recording_.name_id(Recording::NameKind::kPlace, text);
}

const FrameIds::Named& FrameIds::named(const SourceFrame& frame) {
  if (functions_.size() == kFunctionsKept) functions_.clear();
  const auto [known, is_new] = functions_.try_emplace(frame.function);
  if (!is_new) return known->second;
  const std::string function = short_function_name(frame.function).substr(0, kLongestName);
  const std::string operation = operator_in(function, frame.library);
  if (!operation.empty()) return known->second = {text_id(operation), Frame::kOperator};
  return known->second = {text_id(function), Frame::kNative, is_plumbing(function)};
}

uint32_t FrameIds::id_of(std::vector<SourceFrame> frames) {
  drop_starting_frames(frames);
  Frame last;
  uint32_t last_operator = 0;
  for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
    const Named own =
        frame->is_python ? Named{text_id(frame->function), Frame::kPython} : named(*frame);
    Frame row{0, last.id, own.name, 0, 0, text_id(frame->library), own.kind};
    if (own.kind == Frame::kOperator) {
      if (std::exchange(last_operator, own.name) == own.name) continue;
    } else if (frame->line != 0) {
      row.file = text_id(frame->file);
      row.line = frame->line;
    }
    const bool adds_nothing = row.name == 0 && last.name == 0 && row.library == last.library;
    if (own.is_noise || adds_nothing) continue;
    row.id = recording_.frame_id(row);
    last = row;
  }
  return last.id;
}

}  // namespace igt
