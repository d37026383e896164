igt_layer(base . EXCEPT old_glibc)
target_link_libraries(igt_base PUBLIC dep::fmt Threads::Threads ${CMAKE_DL_LIBS}
                               PRIVATE dep::utf8proc dep::pcre2 dep::iberty)
set_source_files_properties(fmt_library.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                            SKIP_PRECOMPILE_HEADERS ON)

# Linked whole into each program and library, ahead of the C library.
add_library(igt_old_glibc OBJECT old_glibc.cpp)
target_compile_options(igt_old_glibc PRIVATE -ffunction-sections -fno-exceptions)
