igt_layer(trace read_ahead.cpp timeline.cpp trace.cpp index/lane.cpp index/page_file.cpp)
target_link_libraries(igt_trace PUBLIC igt_format PRIVATE dep::protozero)

# Apart, since it brings SQLite, which most tools do not need.
igt_layer(convert narrow.cpp record_tables.cpp records.cpp
          export/chrome_writer.cpp export/lanes.cpp export/perfetto_writer.cpp
          export/table_writers.cpp
          import/builder.cpp import/chrome.cpp import/chrome_event.cpp import/chrome_layout.cpp
          import/chrome_rows.cpp import/duration_check.cpp import/launch_table.cpp
          import/nsys_devices.cpp
          import/cupti_names.cpp import/cupti_tables.cpp import/database.cpp import/exported.cpp
          import/foreign.cpp import/import.cpp import/json_scanner.cpp import/json_stream.cpp
          import/nsys.cpp import/nvprof.cpp import/record_loader.cpp import/relinker.cpp
          import/source.cpp
          query/query.cpp query/table_store.cpp)
target_link_libraries(igt_convert PUBLIC igt_trace igt_record dep::sqlite
                                  PRIVATE dep::protozero dep::rapidjson dep::zlib)
