#pragma once

#include "model/recording.h"
#include "unit/support.h"

namespace igt {

// A recording whose events the test can look at.
class RecordingFixture : public testing::Test {
 protected:
  RecordingFixture() {
    recording.observe([this](const Rows& rows, uint16_t) { batches_.push_back(rows); });
  }

  template <class Row>
  std::vector<Row> recorded() {
    recording.flush();
    std::vector<Row> all;
    for (const Rows& rows : batches_) {
      const auto* table = std::get_if<std::vector<Row>>(&rows);
      if (table != nullptr) all.insert(all.end(), table->begin(), table->end());
    }
    return all;
  }

  std::string name_of(uint32_t id) const { return recording.catalog().name(id); }

  // "outer/inner"
  std::string path_of(uint32_t scope) const {
    std::vector<std::string> names;
    for (const Scope* step : recording.catalog().path(scope)) names.push_back(name_of(step->name));
    return join(names, "/");
  }

  Recording recording;

 private:
  std::vector<Rows> batches_;
};

}  // namespace igt
