igt_layer(base demangle.cpp file.cpp mapped_file.cpp pattern.cpp process.cpp
          python_reader.cpp scratch.cpp unicode.cpp units.cpp)
target_link_libraries(igt_base PUBLIC fmt::fmt-header-only Threads::Threads ${CMAKE_DL_LIBS}
                               PRIVATE dep::utf8proc dep::pcre2 dep::iberty)
