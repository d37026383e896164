igt_layer(analysis busy_time.cpp call_tables.cpp device_totals.cpp diagnosis.cpp durations.cpp
          event_list.cpp
          memory_peaks.cpp range_tables.cpp repeat_table.cpp run_totals.cpp summarizer.cpp
          summary.cpp summary_report.cpp warnings.cpp work_tables.cpp)
# GCC 12 takes the alternatives that a std::variant does not hold for uninitialised values.
target_compile_options(igt_analysis PUBLIC $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
target_link_libraries(igt_analysis PUBLIC igt_trace igt_gpu)
