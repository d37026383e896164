// A loader takes layers only as it starts. So the program's own references to it are redirected.
#include "collect/trace/attach.h"

#include "base/file.h"
#include "base/library.h"
#include "base/strings.h"
#include "collect/runtime/rebind.h"
#include "collect/trace/mpi.h"
#include "collect/trace/opencl/tracer.h"

namespace igt {
namespace {

bool is_loader(const std::string& path) { return starts_with(file_name(path), "libOpenCL"); }

Replacements layer_over(const Library& loader) {
  static cl_icd_dispatch real;
#define IGT_FIND(name, parameters, category) \
  real.name = loader.find<std::remove_pointer_t<decltype(real.name)>>(#name);
  IGT_OPENCL_FUNCTIONS(IGT_FIND)
  const cl_icd_dispatch* layer = nullptr;
  cl_uint entries = 0;
  clInitLayer(sizeof real / sizeof(void*), &real, &entries, &layer);
#define IGT_REPLACE(name, parameters, category) {#name, reinterpret_cast<void*>(layer->name)},
  return {IGT_OPENCL_FUNCTIONS(IGT_REPLACE)};
}

}  // namespace

void attach_opencl(Stream& stream) {
  const auto loaded = loaded_libraries();
  const auto loader = std::find_if(loaded.begin(), loaded.end(), is_loader);
  if (loader == loaded.end()) return;
  static const auto* const replacements = new Replacements(layer_over(Library(*loader)));
  follow_rank(stream);
  opencl::with_tracer([](opencl::Tracer& tracer) { tracer.start_again(); });
  if (rebind(*replacements, [](const std::string& path) { return !is_loader(path); }) > 0) return;
  stream.note(
      "OpenCL is not traced: the program looks its functions up at run time, where igt cannot "
      "step in later. Start it with 'igt prof --start-paused'");
}

}  // namespace igt
