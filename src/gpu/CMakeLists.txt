if(IGT_HAS_COUNTERS)
  igt_layer(gpu . EXCEPT kernels/ metrics/nvidia/not_built)
  target_link_libraries(igt_gpu PRIVATE dep::cuda_headers)
else()
  igt_layer(gpu . EXCEPT kernels/ "metrics/nvidia/(counter_config|nvidia_chip|profiler_api)")
endif()
target_link_libraries(igt_gpu PUBLIC igt_base)

if(BUILD_KERN)
  igt_layer(kernels kernels)
  target_link_libraries(igt_kernels PUBLIC igt_gpu
                        PRIVATE dep::lz4 dep::msgpack dep::rapidjson dep::zlib dep::zstd)
endif()
