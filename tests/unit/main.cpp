#include <gtest/gtest.h>

#include <cstdlib>

#include "base/strings.h"

// Properties see the same cases on every run, unless RC_PARAMS names another seed.
int main(int argc, char** argv) {
  const std::string given = igt::environment_value("RC_PARAMS");
  if (!igt::contains(given, "seed=")) setenv("RC_PARAMS", ("seed=1 " + given).c_str(), 1);
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
