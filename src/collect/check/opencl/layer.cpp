// The memory checker as a layer of the OpenCL loader.
#include "collect/check/opencl/zones.h"

namespace igt {

const cl_icd_dispatch* opencl::make_layer() {
  using Table = cl_icd_dispatch;
  static Table table = next;
  mem::GuardedMemory::may_catch_faults();  // the loader starts the driver's threads now
  mem::hook_buffers(table);
  mem::hook_copies(table);
  mem::hook_extensions(table);
  mem::hook_kernels(table);
  mem::hook_svm(table);

  mem::set_checking_hook<&Table::clCreateUserEvent>(
      table, [](mem::Objects& objects, auto real, auto... arguments) {
        objects.has_user_events = true;
        return real(arguments...);
      });

  // So that what was found is safe with igt before the program can crash on it.
  const auto then_look = [](mem::Objects& objects, auto real, auto... arguments) {
    const cl_int result = real(arguments...);
    guarded([&] { mem::finish_zone_checks(objects); });
    return result;
  };
  mem::set_checking_hook<&Table::clFinish>(table, then_look);
  mem::set_checking_hook<&Table::clWaitForEvents>(table, then_look);

  // What is in quarantine keeps its context alive, and a context is large.
  const auto empty_first = [](mem::Objects& objects, auto real, auto... arguments) {
    objects.empty_quarantine();
    return real(arguments...);
  };
  mem::set_checking_hook<&Table::clCreateContext>(table, empty_first);
  mem::set_checking_hook<&Table::clCreateContextFromType>(table, empty_first);
  mem::set_checking_hook<&Table::clSetContextDestructorCallback>(
      table, [](mem::Objects& objects, auto real, auto... arguments) {
        objects.contexts_must_end = true;
        return real(arguments...);
      });
  mem::set_checking_hook<&Table::clReleaseContext>(
      table, [](mem::Objects& objects, auto real, cl_context context) {
        if (objects.contexts_must_end) objects.empty_quarantine();
        return real(context);
      });
  return &table;
}

}  // namespace igt
