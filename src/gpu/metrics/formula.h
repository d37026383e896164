// A metric is the quotient of two sums of products. Both sides add up over launches and samples,
// so any group of kernels gets its value from two sums.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace igt {

// Written as "2*a*b + c". Throws an Error where the text is not such a sum.
class Formula {
 public:
  struct Term {
    double factor = 1;
    std::vector<std::string> names;
  };

  Formula() = default;
  explicit Formula(std::string_view text);

  // With each name replaced by its formula. Nothing where one has none.
  using Lookup = std::function<std::optional<Formula>(const std::string& name)>;
  std::optional<Formula> expanded(const Lookup& formula_of) const;

  const std::vector<Term>& terms() const { return terms_; }
  std::vector<std::string> names() const;
  std::string text() const;

 private:
  std::vector<Term> terms_;
};

struct Recipe {
  std::string name, unit;
  Formula numerator, denominator;

  // The hardware counters in it, each once.
  std::vector<std::string> counters() const;
};

// One line, with tabs between the parts.
std::string to_text(const Recipe& recipe);
Recipe parse_recipe(std::string_view line);

// Recipes that take their values from one array: the launch variables, then the counters in the
// order of their first use. Two sets with the same recipes therefore agree on each place.
class RecipeSet {
 public:
  class Sum {
   public:
    // NaN where a value that it needs is.
    double operator()(const double* values) const;
    bool uses_counters() const { return !counters_.empty(); }
    const std::vector<size_t>& counters() const { return counters_; }

   private:
    friend class RecipeSet;
    std::vector<std::pair<double, std::vector<size_t>>> terms_;
    std::vector<size_t> counters_;
  };
  struct Entry {
    Recipe recipe;
    Sum numerator, denominator;
  };

  void add(const Recipe& recipe);

  const std::vector<Entry>& entries() const { return entries_; }
  const std::vector<std::string>& counters() const { return counters_; }

  // Among the counters. Nothing for one that no recipe uses.
  std::optional<size_t> place_of(const std::string& counter) const;

 private:
  Sum bind(const Formula& formula);

  std::vector<Entry> entries_;
  std::vector<std::string> counters_;
  std::map<std::string, size_t> places_;
};

}  // namespace igt
