#pragma once

// Defines `name` as the bytes of the file IGT_FATBIN, which the build names for this source file.
#define IGT_EMBED_FATBIN(name)                                      \
  asm(".pushsection .rodata\n.balign 16\n.hidden " #name "\n" #name \
      ":\n"                                                         \
      ".incbin \"" IGT_FATBIN "\"\n.popsection");                   \
  extern "C" const char name[]  // NOLINT(bugprone-macro-parentheses)
