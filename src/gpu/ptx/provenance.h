// Which argument or variable each address of a function is computed from.
#pragma once

#include <unordered_set>

#include "gpu/ptx/instructions.h"
#include "gpu/ptx/program.h"

namespace igt::ptx {

// Eight bytes of a kernel's parameters, added to an address that often. Only a launch tells which
// terms of a sum are pointers.
struct Term {
  uint32_t parameter, offset;
  int32_t times;

  auto key() const { return std::tie(parameter, offset, times); }
  bool operator<(const Term& other) const { return key() < other.key(); }
  bool operator==(const Term& other) const { return key() == other.key(); }
};

struct Origin {
  enum Kind : uint8_t {
    kArguments,
    kSymbol,
    kExempt,  // it points at a parameter itself, or where the driver said
    kDynamic  // only the running kernel knows
  };

  Kind kind = kDynamic;
  std::vector<Term> terms = {};
  std::string symbol = {};
  std::optional<int64_t> offset = {};  // from the symbol, where that is constant
};

class Provenance {
 public:
  Provenance(const Program& program, const Function& function);

  // Of a register, a variable or a number.
  Origin origin_of(const std::string& operand) const;

  struct Root {
    // It holds the pointer that the register was computed from, wherever that can be used: what
    // was loaded from memory, say, before an index was added.
    std::string name;
    std::string family;  // the same for registers that are likely to point into one allocation
  };

  // For registers whose origin is dynamic. It adds the statements that keep their roots, so call it
  // last, and once.
  std::unordered_map<std::string, Root> add_roots(const std::vector<std::string>& wanted,
                                                  Function& function) const;

 private:
  struct Part {
    std::string symbol;  // or else:
    uint32_t parameter, offset;
    int32_t times;
    bool is_pointer;  // for certain
  };
  struct Value {
    enum Kind : uint8_t { kUnset, kConstant, kNumber, kSum, kDynamic };

    Kind kind = kUnset;
    bool is_pointer = false;     // for certain
    bool is_difference = false;  // of pointers, so adding it may lead to another allocation
    std::vector<Part> parts = {};
    std::optional<int64_t> offset = {};
    bool is_drivers = false;  // it comes from an %envreg, as the barrier of a whole grid does

    bool is_plain() const { return kind <= kNumber; }
  };
  // A result, and the operand whose root it keeps: 0 where it is a root itself.
  struct Step {
    Value value;
    size_t carrier = 0;
  };

  static Value sum_of(std::vector<Part> parts);
  static bool join(Value& known, const Value& other);
  static Step added(const Value& left, const Value& right, int sign);
  Value value_of(const std::string& operand) const;
  Value parameter_word(const Statement& load, size_t lane) const;
  Step step_of(const Statement& statement, size_t lane) const;
  Value loaded(const Statement& load, size_t lane) const;
  Step computed(const Statement& statement) const;
  Step arithmetic(const Statement& statement) const;
  std::string root_source(const Statement& definition, size_t operand) const;
  bool keeps_root_of_source(size_t definition, const std::string& source) const;

  const Program& program_;
  const Function& function_;
  std::unordered_map<std::string, Value> values_;
  std::unordered_map<std::string, std::vector<size_t>> definitions_;
  std::unordered_set<std::string> used_as_pointers_;
  std::vector<size_t> blocks_;  // of each statement
  std::vector<bool> is_in_loop_;
};

}  // namespace igt::ptx
