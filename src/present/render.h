#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "analysis/table.h"
#include "base/sink.h"

namespace igt {

enum class Format { kText, kJson, kCsv, kMarkdown, kJunit, kHtml };

// For ".json", ".csv", ".txt" and ".html".
std::optional<Format> format_of_extension(std::string_view extension);

struct TextOptions {
  size_t width = 0;  // of the terminal; 0 where there is none, and nothing is shortened
  bool color = false;
  bool banner = true;
};

void render(const Report& report, Format format, const TextOptions& options, const Sink& sink);

void render_text(const Report& report, const TextOptions& options, const Sink& sink);
void render_warnings(const Report& report, const TextOptions& options, const Sink& sink);
void render_json(const Report& report, const Sink& sink);
void render_csv(const Report& report, const Sink& sink);
void render_markdown(const Report& report, const Sink& sink);
void render_junit(const Report& report, const Sink& sink);
void render_html(const Report& report, const Sink& sink);

// As text shows it. It is printable.
std::string cell_text(const Value& value, Style style);

// With its line break.
std::string csv_line(const TableRow& row);

// On one line.
std::string to_json(const Value& value);
std::string to_json(const Table& table, const TableRow& row);

}  // namespace igt
