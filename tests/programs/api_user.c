/* igt's API from C. Exports the summary to each of its arguments, and prints the outcome. */
#include <errno.h>
#include <igt/igt.h>
#include <stdio.h>
#include <string.h>

int main(int count, char** words) {
  igt_prof_begin("outer");
  for (int i = 0; i < 3; ++i) {
    igt_prof_begin("inner");
    igt_prof_end();
  }
  igt_prof_end();
  for (int i = 1; i < count; ++i) {
    puts(igt_prof_export(words[i]) == 0 ? "exported" : strerror(errno));
  }
  return 0;
}
