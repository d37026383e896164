#pragma once

#include <functional>

#include "base/file.h"
#include "gpu/sensors/sample.h"

namespace igt {

// Keeps samples on disk until the end, since JSON lists them card by card.
class SampleSpool {
 public:
  // Throws where it cannot make its files.
  explicit SampleSpool(size_t cards);

  void add(const PowerSample& sample);
  void for_each(size_t card, const std::function<void(const SampleRow&)>& visit) const;

  // Why the later samples are missing. Empty where none are.
  const std::string& failure() const { return failure_; }

 private:
  std::vector<Fd> files_;
  std::string failure_;
};

}  // namespace igt
