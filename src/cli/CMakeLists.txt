igt_layer(cli .)
configure_file(build_info.h.in build_info.h)
target_include_directories(igt_cli PUBLIC "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(igt_cli PUBLIC igt_present igt_record dep::toml PRIVATE dep::cli11)
