/* igt's C API. Link with -ligt-api. Where the program does not run under igt, each call costs a
 * branch. All functions may be called from any thread. */
#ifndef IGT_IGT_H
#define IGT_IGT_H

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

#ifdef __cplusplus
}
#endif

#endif
