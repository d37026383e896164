igt_layer(analysis advice.cpp diagnosis.cpp durations.cpp event_list.cpp
          counters/counter_advice.cpp counters/counter_status.cpp counters/counter_totals.cpp
          counters/curve_list.cpp counters/kernel_pages.cpp counters/kernel_profile.cpp
          counters/metric_list.cpp counters/metric_stats.cpp counters/metric_tables.cpp
          counters/source_tables.cpp counters/tips.cpp counters/verdict.cpp
          explain/call_habits.cpp explain/critical_path.cpp explain/dependencies.cpp
          explain/explanation.cpp explain/explanation_tables.cpp explain/finding.cpp
          explain/gaps.cpp explain/host_activity.cpp explain/host_ranges.cpp explain/host_tables.cpp
          explain/iterations.cpp
          explain/kernel_habits.cpp explain/period.cpp
          explain/replay.cpp explain/rules.cpp explain/sections.cpp explain/slice.cpp
          explain/transfer_habits.cpp
          live/live_totals.cpp live/slow_watch.cpp
          mem/mem_report.cpp mem/mem_text.cpp mem/mem_words.cpp mem/suppressions.cpp
          mem/triage.cpp mem/verdict.cpp
          power/card_tables.cpp power/energy_stats.cpp power/energy_tables.cpp
          power/energy_totals.cpp power/power_report.cpp power/throttling_advice.cpp
          ranks/alignment.cpp ranks/rank_report.cpp ranks/rank_stats.cpp ranks/rank_totals.cpp
          ranks/stragglers.cpp
          stacks/folded.cpp stacks/stack_tables.cpp stacks/stack_totals.cpp stacks/stack_tree.cpp
          summary/busy_time.cpp summary/call_tables.cpp summary/device_totals.cpp
          summary/failure.cpp summary/failure_report.cpp
          summary/memory_peaks.cpp summary/range_tables.cpp summary/repeat_table.cpp
          summary/run_totals.cpp summary/summarizer.cpp summary/summary.cpp
          summary/summary_report.cpp summary/warnings.cpp summary/work_tables.cpp
          timeline/host_lines.cpp timeline/interval.cpp timeline/launches.cpp timeline/layout.cpp
          timeline/lookups.cpp timeline/timeline_index.cpp)
# GCC 12 takes the alternatives that a std::variant does not hold for uninitialised values.
target_compile_options(igt_analysis PUBLIC $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
target_link_libraries(igt_analysis PUBLIC igt_trace igt_gpu)

igt_layer(questions user_rules.cpp diff/comparison.cpp diff/condition.cpp diff/total.cpp
          diff/diff_report.cpp diff/estimate.cpp
          diff/report_side.cpp diff/trace_side.cpp saved_json.cpp summary/saved_summary.cpp)
target_link_libraries(igt_questions PUBLIC igt_analysis igt_convert PRIVATE dep::rapidjson)

if(BUILD_KERN)
  igt_layer(kern_analysis kern/checks.cpp kern/comparison.cpp kern/fit.cpp kern/kern_fields.cpp
            kern/kern_report.cpp kern/measures.cpp kern/review.cpp kern/selection.cpp
            kern/trace_launches.cpp)
  target_link_libraries(igt_kern_analysis PUBLIC igt_analysis igt_kernels)
endif()
