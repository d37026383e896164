igt_layer(gpu drivers/cupti_search.cpp drivers/opencl_loader.cpp drivers/probes.cpp machine.cpp)
target_link_libraries(igt_gpu PUBLIC igt_base)
