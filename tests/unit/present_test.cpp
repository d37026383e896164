#include <rapidjson/reader.h>

#include <cmath>

#include "base/unicode.h"
#include "present/shorten.h"
#include "unit/support.h"

namespace igt {
namespace {

struct Item {
  std::string name;
  Value time_ns;
  std::string status = "ok";
};

Report report_of(std::vector<Item> items, size_t top = 0) {
  using Row = const Item&;
  Report report;
  report.schema = "test/1";
  report.tables.push_back(
      make_table<Item>("items", "Items",
                       {{{"name", "Name", Style::kName}, &Item::name},
                        {{"status", "Status", Style::kText}, &Item::status},
                        {{"time_ns", "Time", Style::kDuration}, &Item::time_ns},
                        {{"", "P99", Style::kDuration, true}, [](Row row) { return row.time_ns; }}},
                       std::move(items), top));
  return report;
}

// As RFC 4180 has it.
std::vector<std::vector<std::string>> parse_csv(std::string_view text) {
  std::vector<std::vector<std::string>> rows{{""}};
  bool quoted = false;
  for (size_t i = 0; i < text.size(); ++i) {
    if (quoted && text.substr(i, 2) == "\"\"") {
      rows.back().back() += text[i++];
    } else if (text[i] == '"') {
      quoted = !quoted;
    } else if (!quoted && text[i] == ',') {
      rows.back().emplace_back();
    } else if (!quoted && (text[i] == '\n' || text[i] == '\r')) {
      rows.push_back({""});
    } else {
      rows.back().back() += text[i];
    }
  }
  rows.pop_back();
  return rows;
}

constexpr const char* kElementwise =
    "void at::native::vectorized_elementwise_kernel<4, at::native::CUDAFunctor_add<float>, "
    "std::array<char*, 3ul> >(int, at::native::CUDAFunctor_add<float>, std::array<char*, 3ul>)";
constexpr const char* kGelu =
    "void at::native::vectorized_elementwise_kernel<4, at::native::(anonymous namespace)::"
    "GeluCUDAKernelImpl(at::TensorIteratorBase&, at::native::GeluType)::{lambda()#2}::operator()() "
    "const::{lambda(float)#1}, std::array<char*, 2ul> >(int, std::array<char*, 2ul>)";
constexpr const char* kCutlass =
    "void cutlass::Kernel2<cutlass_80_tensorop_f16_s16816gemm_relu_f16_128x128_32x4_nn_align8>("
    "cutlass_80_tensorop_f16_s16816gemm_relu_f16_128x128_32x4_nn_align8::Params)";
constexpr const char* kCublas =
    "sm90_xmma_gemm_f16f16_f16f32_f32_tn_n_tilesize128x128x64_warpgroupsize1x1x1_execute_segment_"
    "k_off_kernel__5x_cublas";

struct JsonStrings : rapidjson::BaseReaderHandler<rapidjson::UTF8<>, JsonStrings> {
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): that is how RapidJSON calls it
  bool String(const char* text, rapidjson::SizeType length, bool /*copy*/) {
    texts.emplace(text, length);
    return true;
  }
  std::set<std::string> texts;
};

TEST(Json, is_valid_utf8_and_keeps_names_whole_whatever_their_bytes) {
  for_all([] {
    const std::string name = any_bytes() + any_text() + kGelu;
    Report report = report_of({{name, 1}});
    report.fields = {{"losses", Object{{"x" + any_bytes(), any_text()}}}};
    report.warnings = {any_bytes()};
    const std::string json = rendered(report, Format::kJson, 40);
    rapidjson::StringStream stream(json.c_str());
    JsonStrings read;
    HOLDS(
        !rapidjson::Reader().Parse<rapidjson::kParseValidateEncodingFlag>(stream, read).IsError());
    HOLDS(read.texts.count(valid_utf8(name)) != 0);
  });
}

TEST(Json, leaves_out_what_was_not_measured_and_keeps_every_digit) {
  const std::string json = rendered(report_of({{"a", Value()}, {"b", INT64_MAX}}), Format::kJson);
  EXPECT_CONTAINS(json, R"({"name":"a","status":"ok"})");
  EXPECT_CONTAINS(json, R"({"name":"b","status":"ok","time_ns":9223372036854775807})");
  EXPECT_EQ(to_json(Array{std::nan(""), HUGE_VAL}), "[null,null]");
}

TEST(Csv, is_a_rectangle_whose_cells_read_back) {
  for_all([] {
    const std::string name = "k" + any_text();
    Report report = report_of({{name, 7}});
    report.warnings = {"w" + any_text()};
    const auto rows = parse_csv(rendered(report, Format::kCsv));
    using Cells = std::vector<std::string>;
    HOLDS(rows == std::vector<Cells>{{"section", "name", "status", "time_ns", "value"},
                                     {"items", valid_utf8(name), "ok", "7", ""},
                                     {"schema", "", "", "", "test/1"},
                                     {"warnings", "", "", "", valid_utf8(report.warnings[0])}});
  });
}

TEST(Csv, text_cannot_run_as_a_formula_and_negative_numbers_stay_numbers) {
  for (const std::string name : {"=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1"}) {
    const auto row = parse_csv(rendered(report_of({{name, -5}}), Format::kCsv)).at(1);
    EXPECT_EQ(row.at(1), "'" + name);
    EXPECT_EQ(row.at(3), "-5");
  }
}

TEST(Csv, nested_fields_get_dotted_names) {
  Report report = report_of({});
  report.fields = {{"run", Object{{"versions", Object{{"igt", "0.1"}}}, {"host", Value()}}}};
  EXPECT_TRUE(ends_with(rendered(report, Format::kCsv), "\nrun,versions.igt,,,0.1\n"));
}

TEST(Text, columns_line_up_around_chinese) {
  const Report report =
      report_of({{"卷积", 1500, "完成完成"}, {"blur", Value(), "ok"}, {"cut", 1}}, 2);
  EXPECT_EQ(rendered(report, Format::kText),
            "Items\n"
            "  Status       Time      P99  Name\n"
            "  完成完成  1.500us  1.500us  卷积\n"
            "  ok              -        -  blur\n"
            "  … and 1 more\n");
}

TEST(Text, no_line_is_wider_than_the_terminal_and_no_name_drives_it) {
  for_all([] {
    const size_t width = 40 + any_index(100);
    const Report report = report_of({{any_text() + any_text(), any_of_width(40)}, {kGelu, 5}});
    const auto lines = split(rendered(report, Format::kText, width), '\n');
    HOLDS(lines.size() == 4);
    for (const auto& line : lines) HOLDS(display_width(line) <= width && printable(line) == line);
  });
}

TEST(Text, a_narrow_terminal_drops_optional_columns_and_a_file_keeps_everything) {
  const Report report = report_of({{kElementwise, 1500}});
  EXPECT_FALSE(contains(rendered(report, Format::kText, 60), "P99"));
  EXPECT_CONTAINS(rendered(report, Format::kText, 120), "P99");
  EXPECT_CONTAINS(rendered(report, Format::kText), kElementwise);
}

TEST(Text, one_enormous_cell_does_not_widen_every_row) {
  std::vector<Item> items(100, {"blur", 1});
  items[0].status = std::string(100'000, 'x');
  EXPECT_LT(rendered(report_of(items), Format::kText).size(), 200'000U);
}

TEST(Text, warnings_wrap_under_their_label) {
  Report report;
  report.warnings = {"one two three four five six seven"};
  EXPECT_EQ(rendered(report, Format::kText, 30),
            "warning: one two three four\n         five six seven.\n");
}

TEST(ShortenName, drops_what_says_least_first) {
  EXPECT_EQ(shorten_name(kElementwise, 200), kElementwise);
  EXPECT_EQ(shorten_name(kElementwise, 110),
            "at::native::vectorized_elementwise_kernel<4, at::native::CUDAFunctor_add<float>, "
            "std::array<char*, 3ul> >");
  EXPECT_EQ(shorten_name(kElementwise, 80),
            "vectorized_elementwise_kernel<4, CUDAFunctor_add<float>, array<char*, 3ul> >");
  EXPECT_EQ(shorten_name(kElementwise, 65),
            "vectorized_elementwise_kernel<4, CUDAFunctor_add<…>, array<…> >");
}

TEST(ShortenName, keeps_what_tells_kernels_apart) {
  EXPECT_CONTAINS(shorten_name(kElementwise, 50), "CUDAFunctor_add");
  EXPECT_CONTAINS(shorten_name(kGelu, 50), "Gelu");
  EXPECT_CONTAINS(shorten_name(kCutlass, 70), "gemm_relu_f16_128x128");
  EXPECT_EQ(shorten_name(kCublas, 45), "sm90_xmma_gemm_f16f16_f16f32_…rnel__5x_cublas");
}

TEST(ShortenName, keeps_the_indent_of_a_tree_and_the_brackets_of_a_label) {
  EXPECT_TRUE(starts_with(shorten_name(std::string("    ") + kElementwise, 50), "    vectorized"));
  EXPECT_EQ(shorten_name("a rather long label of a range (warm)", 24), "a rather long l…e (warm)");
}

TEST(ShortenName, names_that_would_look_alike_show_where_they_differ) {
  const std::string alpha = "very_long_kernel_name_for_alpha_pass_over_rows_with_tiles";
  const std::string gamma = "very_long_kernel_name_for_gamma_pass_over_rows_with_tiles";
  const std::map<std::string, std::string> expected{{alpha, "very_lo…alpha_pass_over_r…"},
                                                    {gamma, "very_lo…gamma_pass_over_r…"}};
  EXPECT_EQ(tell_apart({alpha, gamma, kGelu, "short"}, 26), expected);
  EXPECT_TRUE(tell_apart({alpha, gamma}, 50).empty());
}

TEST(ShortenName, names_told_apart_still_fit_and_are_valid) {
  for_all([] {
    const std::string around = printable(any_text() + any_text());
    const auto name = [&] { return around + printable(any_text()) + around; };
    const size_t width = 16 + any_index(40);
    for (const auto& [whole, form] : tell_apart({name(), name(), name()}, width)) {
      HOLDS(display_width(form) <= width && valid_utf8(form) == form);
    }
  });
}

TEST(ShortenName, any_name_fits_any_width) {
  for_all([] {
    const std::array<std::string, 4> names{printable(any_text()) + ")", printable(any_text()),
                                           kGelu, kCutlass};
    const size_t width = any_index(80);
    for (const std::string& name : names) {
      const std::string shown = shorten_name(name, width);
      HOLDS(display_width(shown) <= width && valid_utf8(shown) == shown);
    }
  });
}

}  // namespace
}  // namespace igt
