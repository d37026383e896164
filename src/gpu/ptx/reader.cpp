#include "gpu/ptx/reader.h"

#include <charconv>

#include "base/strings.h"

namespace igt::ptx {
namespace {

std::string_view between(const char* start, const char* end) {
  return {start, static_cast<size_t>(end - start)};
}

uint32_t need_number(Tokens& tokens) {
  const std::string_view word = tokens.need("a declaration");
  const auto number = number_in(word);
  if (number && *number >= 0 && *number <= UINT32_MAX) return static_cast<uint32_t>(*number);
  throw DamageError(word, "the PTX has no 32-bit number where one should be");
}

// Up to and with the name. The size is that of one element.
Variable read_type(std::string_view space, Tokens& tokens) {
  Variable type;
  type.space = space;
  uint32_t lanes = 1, element_bytes = 8;  // that of a texture's or a sampler's handle
  std::optional<uint32_t> alignment;
  for (type.name = tokens.need("a declaration"); type.name[0] == '.';
       type.name = tokens.need("a declaration")) {
    const std::string_view word = type.name;
    const std::string_view first = word.substr(0, word.find('.', 1));
    type.is_pointer |= contains(word, ".ptr");
    if (ends_with(word, ".align")) {
      const uint32_t stated = need_number(tokens);
      if (!type.is_pointer) alignment = stated;  // or else it is that of what it points to
    } else if (first == ".v2" || first == ".v4" || first == ".v8") {
      lanes = static_cast<uint32_t>(word[2] - '0');
    } else if (word == ".attribute") {
      while (tokens.need("a declaration") != ")") continue;
    }
    if (const uint32_t bits = bits_of_type(first.substr(1))) element_bytes = bits / 8;
    if (bits_of_type(first.substr(1)) != 0 || first == ".pred" || ends_with(first, "ref"))
      type.type = first;
  }
  type.is_vector = lanes > 1;
  type.bytes = lanes * element_bytes;
  type.alignment = std::max(alignment.value_or(type.bytes), 1U);
  return type;
}

Variable with_extent(Variable variable, Tokens& tokens) {
  if (tokens.take('<')) {
    variable.count = need_number(tokens);
    tokens.take('>');
  }
  while (tokens.take('[')) {
    variable.is_unsized = tokens.take(']');
    const uint64_t count = variable.is_unsized ? 0 : need_number(tokens);
    variable.bytes = static_cast<uint32_t>(std::min<uint64_t>(variable.bytes * count, UINT32_MAX));
    tokens.take(']');
  }
  return variable;
}

// Inline assembly often leaves out the space, as in .reg.b32.
std::string_view directive_in(std::string_view word) { return word.substr(0, word.find('.', 1)); }

StatementText read_statement(std::string_view word, Tokens& tokens) {
  StatementText statement{StatementKind::kInstruction, word};
  if (word[0] == '.') {
    statement = {StatementKind::kDirective, directive_in(word)};
    const bool has_no_semicolon = word == ".loc" || word == ".file";
    const std::string_view rest =
        has_no_semicolon ? tokens.rest_of_line() : tokens.rest_of_statement();
    statement.rest = between(word.data() + statement.word.size(), rest.data() + rest.size());
    return statement;
  }
  if (word == "@") {
    statement.is_guard_negated = tokens.take('!');
    statement.guard = tokens.need("an instruction");
    statement.word = tokens.need("an instruction");
  } else if (word.find('.') == std::string_view::npos && tokens.take(':')) {
    return {StatementKind::kLabel, word};
  }
  statement.rest = tokens.rest_of_statement();
  return statement;
}

// From after the opening brace to after the closing one.
template <class Visit>
void read_body(Tokens& tokens, const Visit& visit) {
  for (size_t depth = 1;;) {
    const std::string_view word = tokens.need("a function");
    if (word[0] == '{') {
      ++depth;
      visit({StatementKind::kOpen, word});
    } else if (word[0] == '}') {
      if (--depth == 0) return;
      visit({StatementKind::kClose, word});
    } else if (word[0] != ';') {
      visit(read_statement(word, tokens));
    }
  }
}

}  // namespace

bool looks_like_ptx(std::string_view text) {
  constexpr size_t kLongestPreamble = 1 << 20;
  return Tokens(without_byte_order_mark(text).substr(0, kLongestPreamble)).next() == ".version";
}

std::optional<int64_t> number_in(std::string_view word) {
  const bool is_negative = starts_with(word, "-");
  word.remove_prefix(is_negative ? 1 : 0);
  if (ends_with(word, "U")) word.remove_suffix(1);
  const bool is_hex = starts_with(word, "0x") || starts_with(word, "0X");
  word.remove_prefix(is_hex ? 2 : 0);
  const int base = is_hex ? 16 : starts_with(word, "0") ? 8 : 10;
  uint64_t number = 0;
  const auto [end, failure] = std::from_chars(word.begin(), word.end(), number, base);
  if (failure != std::errc() || end != word.end()) return std::nullopt;
  return static_cast<int64_t>(is_negative ? 0 - number : number);
}

uint32_t bits_of_type(std::string_view type) {
  if (type.empty() || !contains("bsuf", type.substr(0, 1))) return 0;
  type.remove_prefix(starts_with(type, "bf") ? 2 : 1);
  const uint32_t lanes = ends_with(type, "x2") ? 2 : 1;
  const int64_t bits = number_in(type.substr(0, type.size() - 2 * (lanes - 1))).value_or(0);
  return bits > 0 && bits <= 128 ? static_cast<uint32_t>(bits) * lanes : 0;
}

std::vector<Variable> variables_in(std::string_view space, std::string_view rest) {
  Tokens tokens(rest);
  std::vector<Variable> variables;
  for (Variable type = read_type(space, tokens);; type.name = tokens.need("a declaration")) {
    variables.push_back(with_extent(type, tokens));
    if (!tokens.take(',')) return variables;
  }
}

Reader::Reader(std::string_view text) : tokens_(without_byte_order_mark(text)) {
  if (!looks_like_ptx(text)) throw DamageError(text, "the PTX does not start with .version");
}

std::optional<Declaration> Reader::next(const OnStatement& on_statement) {
  Declaration found;
  std::string_view& word = found.word = tokens_.next();
  if (word.empty()) return std::nullopt;
  const char* const start = word.data();
  for (; word == ".visible" || word == ".weak" || word == ".common" || word == ".extern";
       word = tokens_.need("a declaration"))
    (word == ".extern" ? found.is_extern : found.is_visible) = true;
  const char* const after_word = tokens_.place();
  if (word == ".entry" || word == ".func") {
    read_function(found, on_statement);
  } else if (word == ".version" || word == ".address_size" || word == ".target") {
    for (tokens_.need("its header"); tokens_.take(',');) tokens_.next();
    found.rest = trim(between(after_word, tokens_.place()));
  } else if (word == ".section") {
    while (tokens_.need("a section") != "}") continue;
    found.rest = trim(between(after_word, tokens_.place()));
  } else if (word == ".file" || word == "@") {  // "@@DWARF", of old compilers
    found.rest = tokens_.rest_of_line();
  } else if (word[0] != '.') {
    throw DamageError(word, "the PTX has no declaration where one should start");
  } else {
    found.rest = tokens_.rest_of_statement();
    if (word == ".global" || word == ".const" || word == ".shared" || word == ".local") {
      found.kind = Declaration::kVariables;
      found.variables = variables_in(word, found.rest);
    }
  }
  found.text = between(start, tokens_.place());
  return found;
}

void Reader::read_function(Declaration& function, const OnStatement& on_statement) {
  function.kind = function.word == ".entry" ? Declaration::kKernel : Declaration::kFunction;
  const char* start = tokens_.place();
  std::string_view& name = function.name = tokens_.need("a function's heading");
  for (int depth = 0; depth > 0 || contains("().", name.substr(0, 1));
       name = tokens_.need("a function's heading"))
    depth += name == "(" ? 1 : name == ")" ? -1 : 0;
  function.rest = between(start, name.begin());
  if (tokens_.take('(')) {
    for (start = tokens_.place(); !tokens_.take(')'); tokens_.take(',')) {
      const std::string_view space = tokens_.need("a list of parameters");
      function.variables.push_back(with_extent(read_type(space, tokens_), tokens_));
    }
    function.parameters = between(start, tokens_.place() - 1);
  }
  start = tokens_.place();
  std::string_view word = tokens_.need("a function's heading");
  for (; word != "{" && word != ";"; word = tokens_.need("a function's heading")) {
    if (word == ".pragma") tokens_.rest_of_statement();
  }
  function.directives = between(start, word.begin());
  if (word == ";") return;
  read_body(tokens_, [&](const StatementText& statement) {
    if (on_statement) on_statement(function, statement);
  });
  function.body = between(word.begin(), tokens_.place());
}

void for_each_statement(std::string_view body,
                        const std::function<void(const StatementText&)>& visit) {
  Tokens tokens(body);
  if (tokens.take('{')) read_body(tokens, visit);
}

}  // namespace igt::ptx
