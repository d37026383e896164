igt_layer(base cpp_names.cpp demangle.cpp file.cpp mapped_file.cpp mappings.cpp pattern.cpp
          process.cpp python_reader.cpp rank.cpp scratch.cpp unicode.cpp units.cpp)
target_link_libraries(igt_base PUBLIC dep::fmt Threads::Threads ${CMAKE_DL_LIBS}
                               PRIVATE dep::utf8proc dep::pcre2 dep::iberty)

# Linked whole into each program and library, ahead of the C library.
add_library(igt_old_glibc OBJECT old_glibc.cpp)
target_compile_options(igt_old_glibc PRIVATE -ffunction-sections -fno-exceptions)
