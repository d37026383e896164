#include "gpu/device/architecture.h"

#include <array>
#include <charconv>
#include <tuple>

#include "base/strings.h"

namespace igt {
namespace {

struct Row {
  uint32_t sm, warps, blocks, shared_kb, barriers;
  bool is_jetson;
  std::string_view products;
};

constexpr std::array<std::pair<const char*, const char*>, 4> kAmdProducts{
    {{"gfx908", "mi100"},
     {"gfx90a", "mi210 mi250 mi250x"},
     {"gfx942", "mi300 mi300a mi300x mi325x"},
     {"gfx950", "mi350x mi355x"}}};

Architecture architecture_of(const Row& row) {
  const uint32_t reserved_bytes = row.sm >= 80 ? 1024 : 0, shared_bytes = row.shared_kb << 10;
  AllocationRules rules;
  if (row.sm == 60) rules.register_files = 2;
  rules.block_registers = row.is_jetson && row.sm < 70 ? 32 << 10 : 64 << 10;
  rules.barriers = row.barriers;
  rules.virtual_resources = row.sm >= 100 ? 128 : 0;
  return {row.sm,        {0, row.warps, row.blocks, 64 << 10, shared_bytes, reserved_bytes},
          rules,         row.sm >= 70 ? shared_bytes - reserved_bytes : kSharedBytesWithoutOptIn,
          row.is_jetson, row.products};
}

std::optional<Target> parse_number(std::string text) {
  for (const std::string_view prefix : {"sm_", "sm", "compute_"}) {
    if (starts_with(text, prefix)) text.erase(0, prefix.size());
  }
  Target target;
  if (ends_with(text, "a") || ends_with(text, "f")) {
    target.suffix = text.back();
    text.pop_back();
  }
  if (text.size() > 2 && text[text.size() - 2] == '.') text.erase(text.size() - 2, 1);
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, target.sm).ptr != end) return std::nullopt;
  return target.sm >= 10 && target.sm < 256 ? std::optional(target) : std::nullopt;
}

// Its runs of letters and of digits, with a space around each, so that "RTX 6000 Ada", "rtx6000ada"
// and "rtx-6000-ada" are the same.
std::string runs_of(std::string_view text) {
  const auto kind = [](unsigned char c) {
    return std::isdigit(c) != 0 ? 1 : std::isalpha(c) != 0 ? 2 : 0;
  };
  std::string runs;
  int last = 0;
  for (const char c : text) {
    if (kind(c) != 0) runs += kind(c) != last ? std::string{' ', c} : std::string{c};
    last = kind(c);
  }
  for (const std::string brand : {" rtx", " gtx"}) {
    if (const size_t at = runs.find(brand); at != std::string::npos)
      runs.replace(at, brand.size(), runs[at + brand.size()] == ' ' ? "" : " ");
  }
  return runs + " ";
}

std::optional<Target> parse_product(const std::string& text) {
  const std::string runs = runs_of(text);
  const auto names = [&](std::string_view products) {
    const auto words = split(products, ' ');
    return std::any_of(words.begin(), words.end(), [&](const std::string& product) {
      return contains(runs, runs_of(product));
    });
  };
  for (const auto& [gfx, products] : kAmdProducts) {
    if (names(products)) return Target{0, 0, gfx};
  }
  // From the newest, so that an Orin Nano is an Orin, and an RTX 6000 Ada no Quadro RTX 6000.
  for (auto each = architectures().rbegin(); each != architectures().rend(); ++each) {
    if (names(each->products)) return Target{each->sm, 0, {}};
  }
  return std::nullopt;
}

// CUDA 13 renamed Thor.
uint32_t present_number(uint32_t sm) { return sm == 101 ? 110 : sm; }

bool is_jetson(uint32_t sm) {
  const Architecture* architecture = find_architecture(sm);
  return architecture != nullptr && architecture->is_jetson;
}

// Generic code, such as gfx10-3-generic, runs on the chips whose numbers start alike.
bool amd_code_runs_on(const std::string& code, const std::string& device) {
  const auto built = split(code, ':'), present = split(device, ':');
  if (built.empty() || present.empty()) return false;
  for (size_t i = 1; i < built.size(); ++i) {
    if (built[i].empty()) continue;
    std::string opposite = built[i];
    opposite.back() = opposite.back() == '+' ? '-' : '+';
    if (std::find(present.begin(), present.end(), opposite) != present.end()) return false;
  }
  const std::string& chip = present[0];
  if (built[0] == chip) return true;
  if (built[0] == "gfx9-generic") {
    return starts_with(chip, "gfx90") && chip != "gfx908" && chip != "gfx90a";
  }
  if (built[0] == "gfx9-4-generic") return chip == "gfx942" || chip == "gfx950";
  if (built[0] == "gfx12-generic") return starts_with(chip, "gfx120");
  const auto parts = split(built[0], '-');
  return parts.size() > 1 && parts.back() == "generic" &&
         starts_with(chip, parts[0] + (parts.size() > 2 ? parts[1] : ""));
}

}  // namespace

const std::vector<Architecture>& architectures() {
  static const std::vector<Architecture> all = [] {
    // Each multiprocessor's warps, blocks, shared memory and barriers. Before sm_90, barriers never
    // run out.
    const std::initializer_list<Row> rows{
        {50, 64, 32, 64, 0, false, ""},
        {52, 64, 32, 96, 0, false, "m4 m40 m60 m4000 m5000 m6000 960 970 980"},
        {53, 64, 32, 64, 0, true, "nano tx1"},
        {60, 64, 32, 64, 0, false, "p100 gp100"},
        {61, 64, 32, 96, 0, false,
         "p4 p40 p400 p620 p1000 p2000 p2200 p4000 p5000 p6000 titan-xp 1050 1060 1070 1080"},
        {62, 64, 32, 64, 0, true, "tx2"},
        {70, 64, 32, 96, 0, false, "v100 gv100 titan-v"},
        {72, 64, 32, 96, 0, true, "xavier"},
        {75, 32, 16, 64, 0, false,
         "t4 t400 t600 t1000 quadro-4000 quadro-5000 quadro-6000 quadro-8000 1650 1660 2060 2070 "
         "2080"},
        {80, 64, 32, 164, 0, false, "a30 a100 a800"},
        {86, 48, 16, 100, 0, false,
         "a2 a10 a16 a40 a400 a500 a1000 a2000 a3000 a4000 a4500 a5000 a5500 a6000 2050 3050 3060 "
         "3070 3080 3090"},
        {87, 48, 16, 164, 0, true, "orin"},
        {88, 48, 16, 100, 0, false, ""},
        {89, 48, 24, 100, 0, false, "l2 l4 l20 l40 ada 4050 4060 4070 4080 4090"},
        {90, 64, 32, 228, 64, false, "h20 h100 h200 h800 gh200"},
        {100, 64, 32, 228, 64, false, "b100 b200 gb200"},
        {101, 48, 24, 228, 24, true, ""},
        {103, 64, 32, 228, 64, false, "b300 gb300"},
        {107, 32, 16, 228, 32, false, "rubin vr200"},
        {110, 48, 24, 228, 24, true, "thor"},
        {120, 48, 24, 100, 24, false,
         "pro-500 pro-1000 pro-2000 pro-3000 pro-4000 pro-4500 pro-5000 pro-6000 6000d 5050 5060 "
         "5070 5080 5090"},
        {121, 48, 24, 100, 24, false, "gb10 dgx-spark"}};
    std::vector<Architecture> made(rows.size());
    std::transform(rows.begin(), rows.end(), made.begin(), architecture_of);
    return made;
  }();
  return all;
}

const Architecture* find_architecture(uint32_t sm) {
  for (const Architecture& each : architectures()) {
    if (each.sm == sm) return &each;
  }
  return nullptr;
}

std::string Target::name() const {
  return sm == 0 ? gfx : "sm_" + std::to_string(sm) + std::string(suffix != 0 ? 1 : 0, suffix);
}

bool Target::operator==(const Target& other) const {
  return std::tie(sm, suffix, gfx) == std::tie(other.sm, other.suffix, other.gfx);
}

bool Target::operator<(const Target& other) const {
  return std::tie(gfx, sm, suffix) < std::tie(other.gfx, other.sm, other.suffix);
}

std::optional<Target> parse_target(std::string_view text) {
  const std::string lower = lower_case(std::string(trim(text)));
  if (starts_with(lower, "gfx") && lower.size() > 5 && lower[3] >= '1' && lower[3] <= '9') {
    return Target{0, 0, lower};
  }
  const auto numbered = parse_number(lower);
  return numbered ? numbered : parse_product(lower);
}

bool is_kind_of(const Target& target, const Target& wanted) {
  if (wanted.sm == 0) return target.gfx == wanted.gfx || starts_with(target.gfx, wanted.gfx + ":");
  return target.sm == wanted.sm && (wanted.suffix == 0 || target.suffix == wanted.suffix);
}

bool machine_code_runs_on(const Target& code, const Target& device) {
  if (code.sm == 0 || device.sm == 0) return amd_code_runs_on(code.gfx, device.gfx);
  const uint32_t built = present_number(code.sm), present = present_number(device.sm);
  // NVIDIA promises that machine code runs on later chips of a generation, but not for Jetson.
  if (code.suffix == 'a' || is_jetson(built) || is_jetson(present)) return built == present;
  return built / 10 == present / 10 && built <= present;
}

bool ptx_runs_on(const Target& code, const Target& device) {
  if (code.suffix != 0) return machine_code_runs_on(code, device);
  return code.sm <= present_number(device.sm);
}

}  // namespace igt
