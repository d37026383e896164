/* igt's C API. Link with -ligt-api. Where the program does not run under igt, each call costs a
 * branch. All functions may be called from any thread. */
#ifndef IGT_IGT_H
#define IGT_IGT_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Opens a range on the calling thread. Ranges nest, and the name is copied. With
 * `igt prof --inject`, a process is recorded only while one of these ranges is open. */
void igt_prof_begin(const char* name);

/* Closes the calling thread's innermost range. */
void igt_prof_end(void);

/* Replaces `path` with the summary so far, for programs that never exit. A name that ends in .csv
 * or .txt picks that format; any other gives JSON. Wait for the device first to have its latest
 * work included. Returns 0 on success, or -1 with errno set: ENOTCONN where no igt is recording. */
int igt_prof_export(const char* path);

/* Tells `igt mem` of a block that a custom allocator hands out from a larger device allocation.
 * From then on, only the registered blocks of that allocation may be used. Call it before anything
 * touches the block, and leave a gap between blocks so that an overrun lands in no other. */
void igt_mem_register(const void* address, size_t bytes);

/* Ends the block that starts at `address`. Work that was launched before may still use it. */
void igt_mem_unregister(const void* address);

#ifdef __cplusplus
}
#endif

#endif
