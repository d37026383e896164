#include "analysis/kern/selection.h"

#include <map>
#include <set>

#include "base/strings.h"
#include "gpu/containers/member.h"

namespace igt {
namespace {

// The driver takes machine code before PTX, and of each the newest. Nothing where it cannot run.
std::optional<std::tuple<bool, uint32_t, bool>> preference(const Kernel& kernel,
                                                           const Target& device) {
  const Target& code = kernel.target;
  const bool is_ptx = kernel.format == CodeFormat::kPtx;
  if (!(is_ptx ? ptx_runs_on(code, device) : machine_code_runs_on(code, device)))
    return std::nullopt;
  return std::tuple{!is_ptx, code.sm,
                    code.sm != 0 ? code.suffix == 'a' : !contains(code.gfx, "generic")};
}

// Less the brackets at its end, with what they hold.
std::string_view without_last(std::string_view name, char open, char close) {
  if (name.empty() || name.back() != close) return name;
  int depth = 0;
  for (size_t i = name.size(); i-- > 0;) {
    depth += name[i] == close ? 1 : name[i] == open ? -1 : 0;
    if (depth == 0) return name.substr(0, i);
  }
  return name;
}

// For "void ns::blur<3>(float*)": ns::blur<3>, ns::blur, blur<3> and blur.
std::set<std::string_view> short_forms(std::string_view name) {
  std::string_view call = before_parameters(name);
  if (starts_with(call, "void ")) call.remove_prefix(5);
  const std::string_view bare = without_last(call, '<', '>');
  const size_t scope = bare.rfind("::"), start = scope == std::string_view::npos ? 0 : scope + 2;
  return {call, bare, call.substr(start), bare.substr(start)};
}

}  // namespace

std::vector<Builds> select_kernels(const std::vector<Kernel>& kernels,
                                   const std::optional<Pattern>& names,
                                   const std::vector<Target>& archs) {
  std::unordered_map<const KernelName*, Builds> by_name;
  for (const Kernel& kernel : kernels) {
    const auto wants = [&](const Target& arch) { return is_kind_of(kernel.target, arch); };
    if (archs.empty() || std::any_of(archs.begin(), archs.end(), wants))
      by_name[kernel.name.get()].push_back(&kernel);
  }
  std::vector<Builds> chosen;
  // NOLINTNEXTLINE(bugprone-nondeterministic-pointer-iteration-order): they are sorted below
  for (auto& [name, builds] : by_name) {
    const bool matches = !names || names->expression() == name->text ||
                         names->found_in(name->text) || names->found_in(name->symbol);
    if (!matches) continue;
    std::stable_sort(builds.begin(), builds.end(), [](const Kernel* a, const Kernel* b) {
      return std::tie(a->target, a->format) < std::tie(b->target, b->format);
    });
    chosen.push_back(std::move(builds));
  }
  std::sort(chosen.begin(), chosen.end(), [](const Builds& a, const Builds& b) {
    return std::tie(a[0]->name->text, a[0]->name->symbol) <
           std::tie(b[0]->name->text, b[0]->name->symbol);
  });
  return chosen;
}

std::string_view before_parameters(std::string_view name) { return without_last(name, '(', ')'); }

std::string origin_of(const Kernel& kernel) {
  if (!kernel.has_namesake) return {};
  const std::string& object = kernel.module->member.object;
  return kernel.module->path + (object.empty() ? "" : "(" + object + ")");
}

std::vector<Builds> split_by_origin(const Builds& builds) {
  if (!builds[0]->has_namesake) return {builds};
  std::map<std::string, Builds> parts;
  for (const Kernel* kernel : builds)
    parts[kernel->module->member.offset == 0 ? "" : origin_of(*kernel)].push_back(kernel);
  std::vector<Builds> all;
  all.reserve(parts.size());
  for (auto& [origin, part] : parts) all.push_back(std::move(part));
  return all;
}

std::vector<Placed> place(const Builds& builds, const std::vector<Target>& devices) {
  std::vector<Placed> all;
  for (const Target& device : devices) {
    Placed& placed = all.emplace_back(Placed{device, {}});
    decltype(preference(*builds[0], device)) best;
    for (const Kernel* kernel : builds) best = std::max(best, preference(*kernel, device));
    for (const Kernel* kernel : builds) {
      if (best && preference(*kernel, device) == best) placed.code.push_back(kernel);
    }
  }
  if (!devices.empty()) return all;
  for (const Kernel* kernel : builds) {
    if (kernel->repeats_cubin) continue;
    if (all.empty() || !(all.back().device == kernel->target)) all.push_back({kernel->target, {}});
    all.back().code.push_back(kernel);
  }
  return all;
}

KernelIndex::KernelIndex(const std::vector<Builds>& kernels) {
  for (const Builds& builds : kernels) {
    const KernelName& name = *builds[0]->name;
    whole_[name.symbol].push_back(&builds);
    if (name.text == name.symbol) continue;
    whole_[name.text].push_back(&builds);
    for (const std::string_view form : short_forms(name.text)) partial_[form].push_back(&builds);
  }
}

std::vector<const Builds*> KernelIndex::find(const std::string& name, bool whole_name) const {
  if (const auto found = whole_.find(name); found != whole_.end()) return found->second;
  const auto found = whole_name ? partial_.end() : partial_.find(name);
  return found != partial_.end() ? found->second : std::vector<const Builds*>{};
}

std::vector<std::string> KernelIndex::short_names() const {
  constexpr size_t kLongest = 80;
  std::set<std::string> names;
  for (const Map* map : {&whole_, &partial_}) {
    for (const auto& [name, kernels] : *map) {
      if (name.size() <= kLongest) names.emplace(name);
    }
  }
  return {names.begin(), names.end()};
}

}  // namespace igt
