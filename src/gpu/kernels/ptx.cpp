#include "gpu/kernels/ptx.h"

#include <charconv>
#include <unordered_map>
#include <utility>

#include "base/numbers.h"
#include "base/strings.h"
#include "gpu/kernels/ptx_tokens.h"

namespace igt {
namespace {

constexpr uint32_t kAllBarriers = 16;
constexpr size_t kMostSymbols = 5 * kMostKernelsInModule;

std::optional<uint32_t> operand_number(std::string_view word) {
  if (ends_with(word, "U")) word.remove_suffix(1);
  const bool is_hex = starts_with(word, "0x") || starts_with(word, "0X");
  word.remove_prefix(is_hex ? 2 : 0);
  uint32_t number = 0;
  const auto [end, failure] = std::from_chars(word.begin(), word.end(), number,
                                              is_hex                   ? 16
                                              : starts_with(word, "0") ? 8
                                                                       : 10);
  return failure == std::errc() && end == word.end() ? std::optional(number) : std::nullopt;
}

struct Variable {
  std::string_view name;
  uint32_t bytes = 0, alignment = 1;
  bool is_unsized = false;
};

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
  bool calls_unseen_code = false;
  std::vector<uint32_t> uses;
  uint32_t last_user = UINT32_MAX;
};

class PtxReader {
 public:
  explicit PtxReader(std::string_view text)
      : tokens_(text), steps_left_(4 * text.size() + (1 << 20)) {}

  ParsedKernels read() {
    bool is_extern = false;
    for (auto token = tokens_.next(); !token.empty(); token = tokens_.next()) {
      if (token == ".visible" || token == ".weak" || token == ".common") continue;
      if (token != ".extern") read_declaration(token, is_extern);
      is_extern = token == ".extern";
    }
    std::vector<size_t> seen_by(symbols_.size());
    for (size_t i = 0; i < kernels_.size(); ++i) add_up(i, seen_by);
    return std::move(kernels_);
  }

 private:
  void read_declaration(std::string_view token, bool is_extern) {
    if (token == ".target") {
      const std::string_view word = tokens_.need("its target");
      target_ = parse_target(word).value_or(Target{});
      if (target_.sm == 0) throw DamageError(word, "the PTX's target is no architecture");
      while (tokens_.take(',')) tokens_.next();
    } else if (token == ".version" || token == ".address_size") {
      tokens_.need("its header");
    } else if (token == ".file") {
      tokens_.skip_line();
    } else if (token == ".section") {
      while (tokens_.need("a section") != "}") continue;
    } else if (token == ".entry" || token == ".func") {
      read_function(token == ".entry");
    } else if (token == ".shared") {
      read_variables([&](const Variable& variable) {
        Symbol& symbol = symbols_[index_of(variable.name)];
        symbol.is_dynamic_shared = is_extern && variable.is_unsized;
        symbol.shared.add(variable.bytes, variable.alignment);
      });
    } else if (token == ".const") {
      read_variables(
          [&](const Variable& variable) { constants_.add(variable.bytes, variable.alignment); });
    } else if (token[0] == '.' || token == "@") {
      // "@@DWARF" lines of old compilers have no semicolon.
      token == "@" ? tokens_.skip_line() : skip_statement();
    } else {
      throw DamageError(token, "the PTX has no declaration where one should start");
    }
  }

  void skip_statement() {
    while (tokens_.need("a statement") != ";") continue;
  }

  uint32_t need_number() {
    const std::string_view word = tokens_.need("a declaration");
    if (const auto number = operand_number(word)) return *number;
    throw DamageError(word, "the PTX has no 32-bit number where one should be");
  }

  Dims need_dims() {
    Dims dims{need_number(), 1, 1};
    for (size_t i = 1; i < dims.size() && tokens_.take(','); ++i) dims.at(i) = need_number();
    return dims;
  }

  // From after the state space to before the name. Returns the name, with one element's size.
  Variable read_type() {
    Variable type;
    uint32_t lanes = 1, element_bytes = 8;  // that of a texture's or a sampler's handle
    std::optional<uint32_t> alignment;
    bool is_pointer = false;
    for (type.name = tokens_.need("a declaration"); type.name[0] == '.';
         type.name = tokens_.need("a declaration")) {
      const std::string_view word = type.name;
      is_pointer |= contains(word, ".ptr");
      if (ends_with(word, ".align")) {
        const uint32_t stated = need_number();
        if (!is_pointer) alignment = stated;  // or else it is that of what it points to
      } else if (word == ".v2" || word == ".v4" || word == ".v8") {
        lanes = static_cast<uint32_t>(word[2] - '0');
      } else if (word.size() > 2 && contains("bsuf", word.substr(1, 1))) {
        const std::string_view bits = word.substr(2, word.find_first_of(".x", 2) - 2);
        if (const auto number = operand_number(bits); number && *number <= 128) {
          element_bytes = *number / 8 * (ends_with(word, "x2") ? 2 : 1);
        }
      }
    }
    type.bytes = lanes * element_bytes;
    type.alignment = std::max(alignment.value_or(type.bytes), 1U);
    return type;
  }

  Variable with_extent(Variable variable) {
    while (tokens_.take('[')) {
      variable.is_unsized = tokens_.take(']');
      const uint64_t count = variable.is_unsized ? 0 : need_number();
      variable.bytes =
          static_cast<uint32_t>(std::min<uint64_t>(variable.bytes * count, UINT32_MAX));
      tokens_.take(']');
    }
    return variable;
  }

  template <class Visit>
  void read_variables(Visit visit) {
    for (Variable type = read_type();; type.name = tokens_.need("a declaration")) {
      visit(with_extent(type));
      if (!tokens_.take(',')) break;
    }
    skip_statement();
  }

  uint32_t index_of(std::string_view name) {
    const auto [entry, is_new] = indexes_.try_emplace(name, static_cast<uint32_t>(symbols_.size()));
    if (is_new) symbols_.emplace_back();
    if (symbols_.size() > kMostSymbols || kernels_.size() > kMostKernelsInModule) {
      throw DamageError(name, "the PTX has over 200,000 kernels, or a million functions");
    }
    return entry->second;
  }

  void read_parameters(Kernel& kernel) {
    Layout layout;
    while (!tokens_.take(')')) {
      tokens_.need("a list of parameters");  // .param or .reg
      const Variable variable = with_extent(read_type());
      kernel.parameters.push_back(
          {static_cast<uint32_t>(layout.add(variable.bytes, variable.alignment)), variable.bytes});
      tokens_.take(',');
    }
    kernel.parameter_bytes = static_cast<uint32_t>(layout.bytes);
  }

  // Up to the body. False where there is none.
  bool read_directives(Kernel& kernel) {
    for (;;) {
      const std::string_view word = tokens_.need("a function's heading");
      if (word == "{" || word == ";") return word == "{";
      if (word == ".pragma") skip_statement();
      if (word == ".maxntid") kernel.bound_threads = volume_of(need_dims());
      if (word == ".reqntid") kernel.required_block = need_dims();
      if (word == ".minnctapersm") kernel.bound_blocks = need_number();
      if (word == ".maxnreg") kernel.bound_registers = need_number();
      if (word == ".reqnctapercluster") kernel.cluster = need_dims();
      if (word == ".maxclusterrank") kernel.bound_cluster_blocks = need_number();
      kernel.needs_cluster |= word == ".explicitcluster";
      kernel.grid_counts_clusters |= word == ".blocksareclusters";
    }
  }

  void read_function(bool is_kernel) {
    std::string_view name = tokens_.need("a function's heading");
    for (int depth = 0; depth > 0 || contains("().", name.substr(0, 1));
         name = tokens_.need("a function's heading")) {
      depth += name == "(" ? 1 : name == ")" ? -1 : 0;  // attributes and the result
    }
    Kernel kernel;
    if (tokens_.take('(')) read_parameters(kernel);
    const uint32_t index = index_of(name);
    const bool is_the_drivers =
        name == "vprintf" || name == "malloc" || name == "free" || name == "__assertfail";
    const bool has_body = read_directives(kernel);
    symbols_[index].calls_unseen_code = !has_body && !is_the_drivers;
    if (!has_body) return;
    kernel.instructions = read_body(index);
    if (!is_kernel) return;
    if (target_.sm == 0) throw DamageError(name, "the PTX names no target");
    kernel.symbol_index = index;
    kernels_.emplace_back(name, std::move(kernel));
  }

  // Returns the number of instructions.
  uint32_t read_body(uint32_t index) {
    uint32_t instructions = 0;
    for (size_t depth = 1; depth > 0;) {
      const std::string_view word = tokens_.need("a function");
      switch (word[0]) {
        case '{': ++depth; break;
        case '}': --depth; break;
        case ';': break;
        case '.': read_inner_directive(word, symbols_[index]); break;
        case '@':  // a predicate
          tokens_.take('!');
          tokens_.next();
          break;
        default:
          if (word.find('.') == std::string_view::npos && tokens_.take(':')) break;  // a label
          read_operands(word, index);
          ++instructions;
      }
    }
    return instructions;
  }

  void read_inner_directive(std::string_view word, Symbol& function) {
    if (word == ".loc" || word == ".file") return tokens_.skip_line();
    function.calls_unseen_code |= word == ".callprototype";
    if (word == ".extern") {  // inside a function, only shared memory can be
      function.is_dynamic_shared = true;
    } else if (word == ".shared" || word == ".local") {
      Layout& layout = word == ".shared" ? function.shared : function.local;
      return read_variables(
          [&](const Variable& variable) { layout.add(variable.bytes, variable.alignment); });
    }
    skip_statement();
  }

  void read_operands(std::string_view opcode, uint32_t index) {
    Symbol& function = symbols_[index];
    if (starts_with(opcode, "bar") && !contains(opcode, ".warp") && !contains(opcode, ".cluster")) {
      if (contains(opcode, ".red")) {  // its result comes first
        tokens_.next();
        tokens_.take(',');
      }
      const auto id = operand_number(tokens_.need("an instruction"));
      function.barriers =
          std::max(function.barriers, id && *id < kAllBarriers ? *id + 1 : kAllBarriers);
    }
    for (auto word = tokens_.next_name(); word[0] != ';'; word = tokens_.next_name()) {
      if (starts_with(opcode, "ld.param")) continue;  // common, and long to look up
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
      sum.calls_unseen_code |= each.calls_unseen_code;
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

  PtxTokens tokens_;
  size_t steps_left_;
  Target target_;
  Layout constants_;
  std::unordered_map<std::string_view, uint32_t> indexes_;
  std::vector<Symbol> symbols_;
  ParsedKernels kernels_;
};

}  // namespace

bool looks_like_ptx(std::string_view text) {
  constexpr size_t kLongestPreamble = 1 << 20;
  return PtxTokens(without_byte_order_mark(text).substr(0, kLongestPreamble)).next() == ".version";
}

ParsedKernels kernels_of_ptx(std::string_view text) {
  if (!looks_like_ptx(text)) throw DamageError(text, "the PTX does not start with .version");
  return PtxReader(without_byte_order_mark(text)).read();
}

}  // namespace igt
