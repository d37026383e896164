#pragma once

// Defines `name` as the bytes of the file IGT_EMBEDDED, which the build names for this source file,
// and a zero.
#define IGT_EMBED_FILE(name)                                        \
  asm(".pushsection .rodata\n.balign 16\n.hidden " #name "\n" #name \
      ":\n"                                                         \
      ".incbin \"" IGT_EMBEDDED "\"\n.byte 0\n.popsection");        \
  extern "C" const char name[]  // NOLINT(bugprone-macro-parentheses)
