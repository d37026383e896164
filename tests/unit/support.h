// Small things that many tests need.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <string>

#include "analysis/summary/summary_report.h"
#include "base/strings.h"
#include "unit/property.h"
#include "unit/rendered.h"

namespace igt {

// "what | fix" of the Error that `job` throws; empty where it throws none.
std::string error_of(const std::function<void()>& job);

// Every column of a row as text, so that rows can be compared and a difference read.
template <class Row>
std::string columns_of(const Row& row) {
  std::string text;
  Row::columns([&](int tag, auto field, Coding) {
    text += " " + std::to_string(tag) + "=";
    if constexpr (std::is_same_v<decltype(field(row)), const std::string&>) {
      text += field(row);
    } else {
      text += std::to_string(static_cast<uint64_t>(field(row)));
    }
  });
  return text;
}

// One column of a table as JSON, with spaces between the rows and "null" for what is absent.
std::string column(const Report& report, const std::string& table, const std::string& key);

// A field of the report as JSON.
std::string field(const Report& report, const std::string& key);

// 0 where the summary has no such tally.
int64_t tally(const Summary& summary, const std::string& name);

const WorkStats& kernel(const Summary& summary, const std::string& name);

#define EXPECT_CONTAINS(text, part) \
  EXPECT_PRED2(::igt::contains, std::string(text), std::string(part))

}  // namespace igt
