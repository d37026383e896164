configure_file(common/build_info.h.in build_info.h)

igt_layer(tools common/command_line.cpp common/completions.cpp common/console.cpp
          common/manual_page.cpp common/output_file.cpp common/outputs.cpp
          common/program_options.cpp common/progress.cpp common/screen.cpp
          common/sensor_options.cpp common/settings_file.cpp common/spelling.cpp
          common/overwrite_check.cpp common/replacement.cpp common/toml_file.cpp
          common/remote/connection.cpp common/remote/job.cpp common/remote/link.cpp
          common/remote/remote.cpp)
target_include_directories(igt_tools PUBLIC "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(igt_tools PUBLIC igt_present PRIVATE dep::cli11 dep::toml)

igt_layer(trace_tools common/gate_options.cpp common/gathering.cpp common/rules_file.cpp
          common/trace_input.cpp common/trace_page.cpp)
target_link_libraries(igt_trace_tools PUBLIC igt_tools igt_view PRIVATE dep::toml)

function(igt_tool name package)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE igt_tools)
  igt_link_portably(${name})
  target_link_options(${name} PRIVATE LINKER:--gc-sections)
  install(TARGETS ${name} RUNTIME DESTINATION bin COMPONENT ${package})
endfunction()

igt_tool(igt common igt/diff.cpp igt/doctor.cpp igt/export.cpp igt/main.cpp igt/query.cpp
         igt/remote_job.cpp igt/remote_side.cpp igt/report.cpp igt/view.cpp)
target_link_libraries(igt PRIVATE igt_trace_tools)

if(BUILD_PROF)
  igt_tool(igt-prof prof prof/attach.cpp prof/counter_facts.cpp prof/counter_options.cpp
           prof/ctl.cpp
           prof/launching.cpp prof/live_table.cpp prof/main.cpp prof/metric_names.cpp
           prof/options.cpp prof/preflight.cpp prof/running_options.cpp prof/session.cpp
           prof/steering.cpp prof/trace_copy.cpp
           prof/nvprof/metrics.cpp prof/nvprof/options.cpp prof/nvprof/results.cpp
           prof/nvprof/session.cpp prof/nvprof/sheet.cpp prof/nvprof/summaries.cpp
           prof/nvprof/traces.cpp)
  # Apart, so that the tests can link it.
  igt_layer(debug_language prof/debug/language.cpp)
  target_link_libraries(igt_debug_language PUBLIC igt_tools igt_format)
  target_sources(igt-prof PRIVATE prof/debug/answers.cpp prof/debug/breakpoints.cpp
                 prof/debug/controller.cpp prof/debug/held_threads.cpp prof/debug/input.cpp
                 prof/debug/launch_profile.cpp prof/debug/options.cpp prof/debug/session.cpp
                 prof/debug/transcript.cpp)
  target_link_libraries(igt-prof PRIVATE igt_debug_language igt_prof_record igt_trace_tools)
endif()

if(BUILD_MEM)
  igt_tool(igt-mem mem mem/main.cpp mem/options.cpp mem/session.cpp)
  target_link_libraries(igt-mem PRIVATE igt_mem_record)
endif()

if(BUILD_POWER)
  igt_tool(igt-power power power/csv_outputs.cpp power/exporter.cpp power/main.cpp
           power/options.cpp power/sample_spool.cpp power/session.cpp)
  target_link_libraries(igt-power PRIVATE igt_record igt_http)
endif()

if(BUILD_KERN)
  # Apart, so that the fuzzer can link it.
  igt_layer(kern_launches kern/launch_file.cpp kern/launch_words.cpp)
  target_link_libraries(igt_kern_launches PUBLIC igt_kern_analysis igt_tools igt_convert
                                          PRIVATE dep::toml)
  igt_tool(igt-kern kern kern/listings.cpp kern/main.cpp kern/options.cpp kern/session.cpp)
  target_link_libraries(igt-kern PRIVATE igt_kern_launches)
endif()
