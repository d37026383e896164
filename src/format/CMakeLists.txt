igt_layer(format call_names.cpp catalog.cpp chunk.cpp columns.cpp debug_messages.cpp
          file_reader.cpp file_writer.cpp named_allocator.cpp ring.cpp session_socket.cpp)
target_link_libraries(igt_format PUBLIC igt_gpu PRIVATE dep::zstd dep::xxhash)
