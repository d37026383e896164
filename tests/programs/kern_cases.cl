// Kernels with known needs, for igt kern to read from AMD's code objects.
#define THREAD __builtin_amdgcn_workitem_id_x()

kernel void plain(global float* data, int count) { data[THREAD] = count * 1.2345f + data[count]; }

kernel __attribute__((reqd_work_group_size(64, 2, 1))) void tiled(global float* data) {
  local float tile[1000];
  tile[THREAD] = data[THREAD];
  __builtin_amdgcn_s_barrier();
  data[THREAD] = tile[999 - THREAD];
}

kernel void dynamic_only(global float* data, local float* tile) {
  tile[THREAD] = data[THREAD];
  __builtin_amdgcn_s_barrier();
  data[THREAD] = tile[63 - THREAD];
}

kernel __attribute__((amdgpu_num_vgpr(24))) void spilling(global float* data, int rounds) {
  float values[40];
#pragma unroll
  for (int i = 0; i < 40; ++i) values[i] = data[i * 1024 + THREAD];
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < 40; ++i) values[i] = values[i] * values[(i + 1) % 40] + 0.321f;
  }
#pragma unroll
  for (int i = 0; i < 40; ++i) data[i * 1024 + THREAD] = values[i];
}
