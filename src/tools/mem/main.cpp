#include "tools/common/program_options.h"
#include "tools/mem/session.h"

int main(int count, char** words) {
  return igt::run_program_tool([&] {
    const auto options = igt::parse_mem_options({words + 1, words + count});
    return options ? igt::run_mem_session(*options) : 0;
  });
}
