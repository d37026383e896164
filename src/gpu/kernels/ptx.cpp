#include "gpu/kernels/ptx.h"

#include <unordered_map>
#include <utility>

#include "base/numbers.h"
#include "base/strings.h"
#include "gpu/ptx/reader.h"

namespace igt {
namespace {

constexpr uint32_t kAllBarriers = 16;
constexpr size_t kMostSymbols = 5 * kMostKernelsInModule;

// Variables laid out one after another.
struct Layout {
  uint64_t bytes = 0;
  uint32_t alignment = 1;

  // Returns where it starts.
  uint64_t add(uint64_t size, uint32_t aligned_to) {
    if (size == 0) return bytes;
    const uint64_t offset = round_up(bytes, aligned_to);
    bytes = std::min<uint64_t>(offset + size, UINT32_MAX);
    alignment = std::max(alignment, aligned_to);
    return offset;
  }
};

// A function, or a shared variable outside any.
struct Symbol {
  Layout shared, local;
  uint32_t barriers = 0;
  bool is_dynamic_shared = false;
  bool calls_unseen_code = false, lacks_body = false;
  std::vector<uint32_t> uses;
  uint32_t last_user = UINT32_MAX;
};

uint32_t need_count(ptx::Tokens& tokens) {
  const std::string_view word = tokens.need("a function's heading");
  const int64_t number = ptx::number_in(word).value_or(-1);
  if (number >= 0 && number <= UINT32_MAX) return static_cast<uint32_t>(number);
  throw DamageError(word, "the PTX has no 32-bit number where one should be");
}

Dims need_dims(ptx::Tokens& tokens) {
  Dims dims{need_count(tokens), 1, 1};
  for (size_t i = 1; i < dims.size() && tokens.take(','); ++i) dims.at(i) = need_count(tokens);
  return dims;
}

Kernel heading_of(const ptx::Declaration& entry) {
  Kernel kernel;
  Layout layout;
  for (const ptx::Variable& each : entry.variables) {
    kernel.parameters.push_back(
        {static_cast<uint32_t>(layout.add(each.bytes, each.alignment)), each.bytes});
  }
  kernel.parameter_bytes = static_cast<uint32_t>(layout.bytes);
  ptx::Tokens tokens(entry.directives);
  for (std::string_view word = tokens.next(); !word.empty(); word = tokens.next()) {
    if (word == ".maxntid") kernel.bound_threads = volume_of(need_dims(tokens));
    if (word == ".reqntid") kernel.required_block = need_dims(tokens);
    if (word == ".minnctapersm") kernel.bound_blocks = need_count(tokens);
    if (word == ".maxnreg") kernel.bound_registers = need_count(tokens);
    if (word == ".reqnctapercluster") kernel.cluster = need_dims(tokens);
    if (word == ".maxclusterrank") kernel.bound_cluster_blocks = need_count(tokens);
    kernel.needs_cluster |= word == ".explicitcluster";
    kernel.grid_counts_clusters |= word == ".blocksareclusters";
  }
  return kernel;
}

class KernelLister {
 public:
  explicit KernelLister(std::string_view text)
      : reader_(text), steps_left_(4 * text.size() + (1 << 20)) {}

  ParsedKernels read() {
    const ptx::Reader::OnStatement on_statement = [&](const auto& function, const auto& statement) {
      if (!function_) function_ = index_of(function.name);
      add_statement(statement, *function_);
    };
    while (const auto declaration = reader_.next(on_statement)) {
      add_declaration(*declaration);
      function_.reset();
      instructions_ = 0;
    }
    std::vector<size_t> seen_by(symbols_.size());
    for (size_t i = 0; i < kernels_.size(); ++i) add_up(i, seen_by);
    return std::move(kernels_);
  }

 private:
  void add_declaration(const ptx::Declaration& found) {
    if (!found.name.empty()) return add_function(found);
    if (found.word == ".target") {
      const std::string_view word = ptx::Tokens(found.rest).next();
      target_ = parse_target(word).value_or(Target{});
      if (target_.sm == 0) throw DamageError(word, "the PTX's target is no architecture");
    }
    for (const ptx::Variable& each : found.variables) {
      if (each.space == ".const") constants_.add(each.bytes, each.alignment);
      if (each.space != ".shared") continue;
      Symbol& symbol = symbols_[index_of(each.name)];
      symbol.is_dynamic_shared = found.is_extern && each.is_unsized;
      symbol.shared.add(each.bytes, each.alignment);
    }
  }

  uint32_t index_of(std::string_view name) {
    const auto [entry, is_new] = indexes_.try_emplace(name, static_cast<uint32_t>(symbols_.size()));
    if (is_new) symbols_.emplace_back();
    if (symbols_.size() > kMostSymbols || kernels_.size() > kMostKernelsInModule) {
      throw DamageError(name, "the PTX has over 200,000 kernels, or a million functions");
    }
    return entry->second;
  }

  void add_function(const ptx::Declaration& function) {
    const std::string_view name = function.name;
    const uint32_t index = index_of(name);
    const bool is_the_drivers =
        name == "vprintf" || name == "malloc" || name == "free" || name == "__assertfail";
    symbols_[index].lacks_body = function.body.empty() && !is_the_drivers;
    if (function.body.empty() || function.kind != ptx::Declaration::kKernel) return;
    if (target_.sm == 0) throw DamageError(name, "the PTX names no target");
    Kernel& kernel = kernels_.emplace_back(name, heading_of(function)).second;
    kernel.instructions = instructions_;
    kernel.symbol_index = index;
  }

  void add_statement(const ptx::StatementText& statement, uint32_t index) {
    if (statement.kind == ptx::StatementKind::kInstruction)
      return add_instruction(statement, index);
    Symbol& function = symbols_[index];
    const std::string_view word = statement.word;
    function.calls_unseen_code |= word == ".callprototype";
    // Inside a function, only shared memory can be extern.
    function.is_dynamic_shared |= word == ".extern";
    if (word != ".shared" && word != ".local") return;
    for (const ptx::Variable& each : ptx::variables_in(word, statement.rest))
      (word == ".shared" ? function.shared : function.local).add(each.bytes, each.alignment);
  }

  void add_instruction(const ptx::StatementText& instruction, uint32_t index) {
    ++instructions_;
    Symbol& function = symbols_[index];
    const std::string_view opcode = instruction.word;
    ptx::Tokens operands(instruction.rest);
    if (starts_with(opcode, "bar") && !contains(opcode, ".warp") && !contains(opcode, ".cluster")) {
      if (contains(opcode, ".red")) {  // its result comes first
        operands.next();
        operands.take(',');
      }
      const auto id = static_cast<uint64_t>(ptx::number_in(operands.next()).value_or(kAllBarriers));
      function.barriers = std::max(
          function.barriers, id < kAllBarriers ? static_cast<uint32_t>(id) + 1 : kAllBarriers);
    }
    if (starts_with(opcode, "ld.param")) return;  // common, and long to look up
    for (auto word = operands.next_name(); !word.empty(); word = operands.next_name()) {
      const auto found = indexes_.find(word);
      if (found == indexes_.end() || symbols_[found->second].last_user == index) continue;
      symbols_[found->second].last_user = index;
      function.uses.push_back(found->second);
    }
  }

  // A kernel needs what it declares, and what everything that it refers to does.
  void add_up(size_t place, std::vector<size_t>& seen_by) {
    auto& [name, kernel] = kernels_[place];
    Symbol sum;
    std::vector<uint32_t> waiting{kernel.symbol_index};
    while (!waiting.empty()) {
      const uint32_t index = waiting.back();
      waiting.pop_back();
      if (steps_left_-- == 0) throw DamageError(name, "the PTX's calls are too tangled to follow");
      if (std::exchange(seen_by[index], place + 1) == place + 1) continue;
      const Symbol& each = symbols_[index];
      sum.shared.add(each.shared.bytes, each.shared.alignment);
      sum.local.add(each.local.bytes, each.local.alignment);
      sum.barriers = std::max(sum.barriers, each.barriers);
      sum.is_dynamic_shared |= each.is_dynamic_shared;
      sum.calls_unseen_code |= each.calls_unseen_code || each.lacks_body;
      waiting.insert(waiting.end(), each.uses.begin(), each.uses.end());
    }
    kernel.format = CodeFormat::kPtx;
    kernel.target = target_;
    kernel.shared_bytes = sum.shared.bytes;
    kernel.local_bytes = sum.local.bytes;
    kernel.module_constant_bytes = constants_.bytes;
    kernel.barriers = sum.barriers;
    kernel.dynamic_shared = sum.is_dynamic_shared   ? DynamicShared::kYes
                            : sum.calls_unseen_code ? DynamicShared::kUnknown
                                                    : DynamicShared::kNo;
  }

  ptx::Reader reader_;
  std::optional<uint32_t> function_;  // that is being read
  uint32_t instructions_ = 0;
  size_t steps_left_;
  Target target_;
  Layout constants_;
  std::unordered_map<std::string_view, uint32_t> indexes_;
  std::vector<Symbol> symbols_;
  ParsedKernels kernels_;
};

}  // namespace

ParsedKernels kernels_of_ptx(std::string_view text) { return KernelLister(text).read(); }

}  // namespace igt
