// The OpenCL functions that the demo's kernels call, so that clang needs none of ROCm's libraries.
#define BUILTIN static inline __attribute__((overloadable))

BUILTIN int get_local_id(int axis) {
  return axis == 0 ? __builtin_amdgcn_workitem_id_x() : __builtin_amdgcn_workitem_id_y();
}

BUILTIN int get_global_id(int axis) {
  const int first = axis == 0
                        ? __builtin_amdgcn_workgroup_id_x() * __builtin_amdgcn_workgroup_size_x()
                        : __builtin_amdgcn_workgroup_id_y() * __builtin_amdgcn_workgroup_size_y();
  return first + get_local_id(axis);
}

BUILTIN int clamp(int value, int low, int high) {
  return value < low ? low : value > high ? high : value;
}

BUILTIN void barrier(int flags) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
