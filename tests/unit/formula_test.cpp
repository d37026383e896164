#include "gpu/metrics/formula.h"

#include <cmath>

#include "gpu/metrics/launch_variables.h"
#include "unit/support.h"

namespace igt {
namespace {

using Names = std::vector<std::string>;

// Over a, b and c. Its factors are quarters, so arithmetic on it is exact.
Formula any_formula() {
  Names terms(1 + any_index(3));
  for (std::string& term : terms) {
    term = std::to_string(any_index(20)) + Names{"", ".25", ".5"}[any_index(3)];
    for (size_t count = any_index(3); count > 0; --count) {
      term += Names{"*a", " * b", "*c"}[any_index(3)];
    }
  }
  return Formula(join(terms, "+"));
}

double value_of(const Formula& formula, const std::map<std::string, double>& counters) {
  RecipeSet set;
  set.add({"metric", "", formula, Formula("1")});
  std::vector<double> values(kLaunchVariables);
  for (const auto& name : set.counters()) values.push_back(counters.at(name));
  return set.entries()[0].numerator(values.data());
}

TEST(Formula, is_a_sum_of_products) {
  const Formula formula(" 2 * a*b+0.5*a + 3*4 ");
  EXPECT_EQ(formula.text(), "2*a*b + 0.5*a + 12");
  EXPECT_EQ(formula.names(), (Names{"a", "b"}));
  EXPECT_EQ(value_of(formula, {{"a", 10}, {"b", 7}}), 157);
  EXPECT_TRUE(std::isnan(value_of(formula, {{"a", 10}, {"b", NAN}})));
}

TEST(Formula, other_text_is_refused) {
  for (const char* text : {"", " ", "a + + b", "a**b", "*a", "2x*a", "1.2.3", "1e9*a"}) {
    EXPECT_NE(error_of([&] { return Formula(text); }), "") << text;
  }
}

TEST(Formula, expanding_keeps_the_value) {
  for_all([] {
    const Formula outer = any_formula();
    const std::map<std::string, double> counters{{"a", 2}, {"b", 3}, {"c", 7}};
    std::map<std::string, Formula> inner;
    std::map<std::string, double> inner_values;
    for (const auto& name : outer.names()) {
      inner[name] = any_formula();
      inner_values[name] = value_of(inner[name], counters);
    }
    const auto expanded = outer.expanded([&](const std::string& name) { return inner.at(name); });
    HOLDS(value_of(*expanded, counters) == value_of(outer, inner_values));
  });
}

TEST(Formula, one_with_an_unknown_name_cannot_be_expanded) {
  EXPECT_FALSE(Formula("a + b").expanded([](const std::string& name) {
    return name == "a" ? std::optional(Formula("x")) : std::nullopt;
  }));
}

TEST(Recipe, survives_its_text) {
  for_all([] {
    const Recipe sent{"metric", any_index(2) == 0 ? "" : "B/s", any_formula(), any_formula()};
    const Recipe got = parse_recipe(to_text(sent));
    const std::map<std::string, double> counters{{"a", 2}, {"b", 3}, {"c", 7}};
    HOLDS(got.name == sent.name && got.unit == sent.unit && got.counters() == sent.counters());
    HOLDS(value_of(got.numerator, counters) == value_of(sent.numerator, counters));
    HOLDS(value_of(got.denominator, counters) == value_of(sent.denominator, counters));
  });
}

TEST(Recipe, needs_four_parts_and_a_name) {
  EXPECT_CONTAINS(error_of([] { parse_recipe("metric\ta\tb"); }), "four parts");
  EXPECT_CONTAINS(error_of([] { parse_recipe("\t%\ta\tb"); }), "four parts");
}

TEST(RecipeSet, counters_have_places_in_the_order_of_first_use_and_launch_variables_none) {
  RecipeSet set;
  set.add(parse_recipe("one\t\tb + a\tns"));
  set.add(parse_recipe("two\t\tc*launches\tb"));
  EXPECT_EQ(set.counters(), (Names{"b", "a", "c"}));
  EXPECT_EQ(set.place_of("c"), 2U);
  EXPECT_FALSE(set.place_of("ns"));
  EXPECT_FALSE(set.entries()[0].denominator.uses_counters());
}

}  // namespace
}  // namespace igt
