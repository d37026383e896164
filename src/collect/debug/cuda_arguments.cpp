#include "collect/debug/cuda_arguments.h"

#include <cupti.h>

#include <cstddef>
#include <unordered_map>

#include "base/strings.h"

namespace igt::debug {
namespace {

// The lists are written by CMake, from the toolkit's headers. Text and numbers are kept apart, so
// that loading the collector has no pointers to relocate.
#define IGT_MEMBER(owner, name, declaration) #owner ":" declaration "\n"
constexpr std::string_view kMembers =
#include "cuda_members.inc"
    ;
#undef IGT_MEMBER

struct Place {
  Layout layout;
  uint16_t offset;
};
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define IGT_MEMBER(owner, name, declaration) \
  {layout_of<decltype(owner::name)>(), offsetof(owner, name)},
constexpr Place kPlaces[] = {
#include "cuda_members.inc"
};
#undef IGT_MEMBER

constexpr std::string_view kCudaConstants =
#include "cuda_constants.inc"
    ;

using Members = std::vector<Declaration>;

const Members* members_of(const std::string& type) {
  // Never destroyed: the program calls CUDA from its own destructors.
  static const auto* const structs = [] {
    auto* all = new std::unordered_map<std::string, Members>;
    const Place* place = kPlaces;
    for (const auto& line : split(kMembers, '\n')) {
      const size_t colon = line.find(':');
      (*all)[line.substr(0, colon)].push_back(
          parse_declaration(line.substr(colon + 1), place->layout, place->offset));
      ++place;
    }
    return all;
  }();
  const auto found = structs->find(type);
  return found != structs->end() ? &found->second : nullptr;
}

// Empty for a struct whose members are not known.
std::string value_of(const ValueWriter& writer, const Declaration& declared, uint64_t place,
                     bool succeeded) {
  const bool is_struct = declared.layout.own.kind == Scalar::kOther;
  const Members* members = members_of(declared.bare_type());
  if (members == nullptr) return is_struct ? "" : writer.value_at(declared, place, succeeded);
  if (!is_struct) {
    place = word_at(place).value_or(0);
    if (!word_at(place, 1) || (declared.is_output() && !succeeded)) return writer.address(place);
  }
  std::vector<std::string> parts;
  for (const Declaration& member : *members) {
    if (starts_with(member.name, "reserved")) continue;
    const std::string value = value_of(writer, member, place + member.offset, false);
    if (!value.empty())
      parts.push_back(declared.type == "dim3" ? value : member.name + "=" + value);
  }
  return "{" + join(parts, ", ") + "}";
}

// Of a demangled name. Nothing where it has no list of them.
std::optional<std::vector<std::string>> parameter_types(const std::string& kernel) {
  if (!ends_with(kernel, ")")) return std::nullopt;
  std::vector<std::string> types;
  int depth = 0;
  for (size_t end = kernel.size() - 1, i = kernel.size(); i-- > 0;) {
    const char c = kernel[i];
    depth += contains(")>}]", {&c, 1}) ? 1 : contains("(<{[", {&c, 1}) ? -1 : 0;
    if (depth != 0 && (depth != 1 || c != ',')) continue;
    if (end > i + 1) types.emplace(types.begin(), trim(kernel.substr(i + 1, end - i - 1)));
    if (depth == 0) return types;
    end = i;
  }
  return std::nullopt;
}

}  // namespace

const Members* cuda_parameters_of(const std::string& callback_name) {
  return members_of(callback_name + "_params");
}

std::optional<uint64_t> cuda_argument(const std::string& callback_name, const void* parameters,
                                      std::string_view name) {
  const Members* members = cuda_parameters_of(callback_name);
  if (members == nullptr) return std::nullopt;
  for (const Declaration& each : *members) {
    if (each.name != name) continue;
    return word_at(address_of(parameters) + each.offset, each.layout.own.bytes);
  }
  return std::nullopt;
}

void describe_cuda_arguments(const ObjectList& objects, const std::string& callback_name,
                             const void* parameters, bool succeeded, StoppedCall& stop) {
  const Members* members = cuda_parameters_of(callback_name);
  if (members == nullptr) {
    // The headers have no struct for a function that takes nothing, either.
    if (parameters != nullptr && !contains(kCudaConstants, "\nvoid " + stop.function + " ")) {
      stop.arguments_absent_because =
          "the CUDA headers that igt was built with do not describe " + callback_name;
    }
    return;
  }
  if (parameters == nullptr) {
    stop.arguments_absent_because = "CUPTI gave none";
    return;
  }
  const ValueWriter writer(objects, kCudaConstants);
  for (const Declaration& each : *members) {
    std::string value = value_of(writer, each, address_of(parameters) + each.offset, succeeded);
    const char* absence = value.empty() ? "not decoded" : "";
    stop.arguments.push_back({each.name, each.type, std::move(value), absence});
  }
}

void describe_cuda_kernel(const ObjectList& objects, const std::string& callback_name,
                          const void* parameters, const std::optional<std::vector<size_t>>& sizes,
                          StoppedCall& stop) {
  const auto types = parameter_types(stop.kernel);
  if (!types && !sizes) {
    stop.kernel_arguments_absent_because = "neither its name nor the driver gives their types";
    return;
  }
  const size_t count = types ? types->size() : sizes->size();
  const uint64_t list = cuda_argument(callback_name, parameters, "args").value_or(0) |
                        cuda_argument(callback_name, parameters, "kernelParams").value_or(0);
  if (list == 0 && count > 0) {
    stop.kernel_arguments_absent_because = "the launch has no list of them";
    return;
  }
  const ValueWriter writer(objects, kCudaConstants);
  for (size_t i = 0; i < count; ++i) {
    CallArgument argument{std::to_string(i), types ? (*types)[i] : "", ""};
    const uint64_t place = word_at(list + i * sizeof(void*)).value_or(0);
    if (const Scalar scalar = scalar_named(argument.type); scalar.kind != Scalar::kOther) {
      argument.value = writer.scalar_at("", scalar, place);
    } else if (sizes && sizes->size() == count) {
      argument.value = writer.raw_at(place, (*sizes)[i]);
    } else {
      argument.absent_because = "not decoded";
    }
    stop.kernel_arguments.push_back(std::move(argument));
  }
}

}  // namespace igt::debug
