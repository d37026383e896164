igt_layer(analysis . EXCEPT kern/)
target_link_libraries(igt_analysis PUBLIC igt_trace PRIVATE dep::rapidjson)

if(BUILD_KERN)
  igt_layer(kern_analysis kern)
  target_link_libraries(igt_kern_analysis PUBLIC igt_analysis igt_kernels)
endif()
