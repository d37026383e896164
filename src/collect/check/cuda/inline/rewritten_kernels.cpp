#include "collect/check/cuda/inline/rewritten_kernels.h"

#include "base/clock.h"
#include "base/strings.h"
#include "collect/check/cuda/kernel_check.h"
#include "gpu/ptx/passes.h"

namespace igt::mem {
namespace {

constexpr int64_t kLoadPatienceNs = 3 * kSecond;
constexpr uint32_t kRegistersOfSm = 1 << 16, kThreadsOfSm = 2048, kRegisterStep = 8;
constexpr uint32_t kRegistersOfChecks = 24, kRegistersOfLookUps = 16;

int attribute_of(CUfunction function, CUfunction_attribute which) {
  int value = 0;
  driver().function_attribute(&value, which, function);
  return value;
}

// With more registers, fewer blocks run at once. A kernel whose blocks wait for each other could
// then never end, so it gets no more than it had.
uint32_t registers_for(const RewrittenKernel& kernel, const LaunchShape& shape,
                       const DeviceLog& log) {
  const auto own = static_cast<uint32_t>(kernel.registers);
  if (kernel.code->sets_registers) return own;
  const auto processors = static_cast<uint64_t>(log.processors);
  const bool may_need_all =
      shape.blocks > processors &&
      (shape.is_cooperative ||
       (kernel.code->may_wait && shape.blocks <= processors * kThreadsOfSm / shape.threads));
  const bool needs_more = kernel.code->looks_up || kernel.code->watches_blocks;
  const uint32_t more = kRegistersOfChecks + (needs_more ? kRegistersOfLookUps : 0);
  const uint64_t wanted = may_need_all ? std::max(own, 32U) : std::max(own, 16U) + more;
  // Each quarter of an SM has its own registers, and whole warps.
  const uint64_t fitting =
      kRegistersOfSm / round_up(shape.threads, 128) / kRegisterStep * kRegisterStep;
  return static_cast<uint32_t>(std::min({round_up(wanted, kRegisterStep), fitting, uint64_t{255}}));
}

void copy_attributes(CUfunction from, CUfunction to) {
  for (const auto which :
       {CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
        CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
        CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED,
        CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT,
        CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH,
        CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE}) {
    const int value = attribute_of(from, which);
    if (value != attribute_of(to, which)) driver().set_function_attribute(to, which, value);
  }
}

// A program may come from a newer toolkit than the driver's, whose PTX seldom needs its version.
ptx::Version newest_ptx_of_driver() {
  int cuda = 0;
  driver().version(&cuda);
  const int major = cuda / 1000, minor = cuda % 1000 / 10;
  return {major - 4, major == 12 && minor > 5 ? minor - 1 : minor};
}

// Returns what went wrong, or nothing. The driver keeps the machine code in its own cache.
std::string load(const RewrittenKernel& kernel, uint32_t registers, const DeviceLog& log,
                 RewrittenKernel::Build& build) {
  std::array<char, 512> errors{};
  std::array options{CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  std::array<void*, 2> values{errors.data(), reinterpret_cast<void*>(errors.size() - 1)};
  const std::string text = kernel.code->ptx_for(registers, newest_ptx_of_driver());
  CUresult result = driver().load_module_with(&build.module, text.c_str(), options.size(),
                                              options.data(), values.data());
  CUfunction function = nullptr;
  if (result == CUDA_SUCCESS)
    result = driver().module_function(&function, build.module, kernel.kernel->symbol.c_str());
  if (result != CUDA_SUCCESS) {
    const std::string_view said(errors.data());
    return "the driver did not compile its checks: " +
           (said.empty() ? driver().name_of(result) : std::string(said.substr(0, said.find('\n'))));
  }
  const auto parameters = parameters_of(function);
  if (!parameters) return "the driver is older than 550";
  const int shared = attribute_of(function, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
  if (parameters->size() != kernel.kernel->parameters.size() + 1 ||
      shared > attribute_of(kernel.kernel->function, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES))
    return "it would need other parameters or more shared memory with its checks";
  if (kernel.code->sets_registers &&
      attribute_of(function, CU_FUNC_ATTRIBUTE_NUM_REGS) != kernel.registers)
    return "it moves registers between its warps, and its checks would change their number";
  CUdeviceptr array = 0;
  size_t bytes = 0;
  if (!kernel.variables.empty() &&
      (driver().module_variable(&array, &bytes, build.module, ptx::kVariablesArray) !=
           CUDA_SUCCESS ||
       !log.upload_now(array, kernel.variables.data(), kernel.variables.size() * sizeof(uint64_t))))
    return "it could not be given its variables";
  // The system has a KiB: the first from Hopper on, and the last on Ampere.
  constexpr uint32_t kOfSystem = 1024;
  build.shared_start = log.sm >= 90 ? kOfSystem : 0;
  build.shared_end = static_cast<uint32_t>(
      round_up(build.shared_start + shared, kernel.code->dynamic_shared_alignment) +
      (log.sm / 10 == 8 ? kOfSystem + 128 : 0));
  build.function = function;
  return {};
}

}  // namespace

thread_local bool is_loading_rewritten = false;

void RewrittenKernels::find_variables(RewrittenKernel& made) {
  CUmodule module = nullptr;
  driver().function_module(&module, made.kernel->function);
  for (const std::string& name : made.code->variables) {
    CUdeviceptr address = 0;
    size_t bytes = 0;
    const bool is_managed =
        made.image.is_library &&
        driver().library_managed(&address, &bytes, static_cast<CUlibrary>(made.image.handle),
                                 name.c_str()) == CUDA_SUCCESS;
    if (!is_managed &&
        driver().module_variable(&address, &bytes, module, name.c_str()) != CUDA_SUCCESS)
      throw ptx::Unsupported("the driver does not know its variable " + name);
    add_untracked(checker_, Memory::kVariable, address, bytes, made.context);
    made.variables.push_back(address);
  }
}

void RewrittenKernels::prepare(RewrittenKernel& made, const DeviceLog& log) try {
  const Kernel& kernel = *made.kernel;
  if (kernel.function == nullptr) throw ptx::Unsupported("the driver is older than 550");
  made.image = images.find(kernel.function, kernel.symbol, log.sm);
  if (made.image.source) made.code = rewrite(*made.image.source, kernel.symbol, checker_.settings);
  if (!made.code) throw ptx::Unsupported(kNoPtx);
  if (log.sm < 70) throw ptx::Unsupported("the GPU is older than Volta");
  find_variables(made);
  made.unchecked = join({made.code->unchecked.begin(), made.code->unchecked.end()}, ", ");
  made.registers = attribute_of(kernel.function, CU_FUNC_ATTRIBUTE_NUM_REGS);
  made.most_threads = attribute_of(kernel.function, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
} catch (const Error& error) {
  made.code.reset();
  const bool is_damaged = dynamic_cast<const ptx::Unsupported*>(&error) == nullptr;
  made.why_not = (is_damaged ? "igt could not read it: " : "") + std::string(error.what());
}

std::shared_ptr<RewrittenKernel> RewrittenKernels::find(const std::shared_ptr<const Kernel>& kernel,
                                                        const DeviceLog& log) {
  const std::pair key(driver().context(), kernel->function);
  const auto known = [&] {
    const std::lock_guard lock(mutex_);
    const auto found = by_function_.find(key);
    const bool is_same =
        found != by_function_.end() && found->second->kernel->symbol == kernel->symbol;
    return is_same ? found->second : nullptr;
  };
  if (auto found = known()) return found;
  const std::lock_guard preparing(preparing_);
  if (auto found = known()) return found;
  auto made = std::make_shared<RewrittenKernel>();
  made->kernel = kernel;
  made->context = key.first;
  prepare(*made, log);
  const std::lock_guard lock(mutex_);
  if (made->code)
    by_number_[made->number = last_number_ = last_number_ % (kMostKernels - 1) + 1] = made;
  return by_function_[key] = made;
}

// Loading waits for every kernel that runs, and one of those may be waiting for this launch.
bool RewrittenKernels::can_load_now() {
  CUcontext context = driver().context();
  const auto oldest_unfinished = [&] {
    for (const Progress::Pending& each : progress_.unfinished()) {
      if (each.context == context) return each.number;
    }
    return 0U;
  };
  for (uint32_t oldest = oldest_unfinished(); oldest != 0; oldest = oldest_unfinished()) {
    const auto has_ended = [&] { return oldest_unfinished() != oldest; };
    if (oldest == endless_launch_ || !wait_until(has_ended, kLoadPatienceNs, 100 * kMicrosecond)) {
      endless_launch_ = oldest;
      return false;
    }
  }
  return true;
}

RewrittenKernel::Build RewrittenKernels::build_for(RewrittenKernel& kernel,
                                                   const LaunchShape& shape, const DeviceLog& log) {
  RewrittenKernel::Build made;
  if (shape.threads == 0 || shape.threads > static_cast<uint32_t>(kernel.most_threads)) {
    made.failure = "its block is too large";
    return made;
  }
  const uint32_t registers = registers_for(kernel, shape, log);
  const uint64_t version = attributes_version_;
  const auto known = [&] {
    const std::lock_guard lock(mutex_);
    const auto found = kernel.builds.find(registers);
    if (found != kernel.builds.end()) made = found->second;
    return found != kernel.builds.end();
  };
  if (known() && (made.function == nullptr || made.attributes_as_of == version)) return made;
  const std::lock_guard preparing(preparing_);
  const bool is_new = !known();
  if (is_new) {
    if (!can_load_now()) {
      made.failure = "it was first launched beside a kernel that did not end";
      return made;
    }
    is_loading_rewritten = true;
    made.failure = load(kernel, registers, log, made);
    if (contains(made.failure, "Register allocation failed") &&
        !std::exchange(kernel.code->needs_standard_calls, true)) {
      remember(*kernel.image.source, kernel.kernel->symbol, checker_.settings, *kernel.code);
      made.failure = load(kernel, registers, log, made);
    }
    is_loading_rewritten = false;
  }
  if (made.function != nullptr) copy_attributes(kernel.kernel->function, made.function);
  made.attributes_as_of = version;
  const std::lock_guard lock(mutex_);
  kernel.builds[registers] = made;
  made.is_new = is_new;
  return made;
}

std::shared_ptr<RewrittenKernel> RewrittenKernels::by_number(uint32_t number) {
  const std::lock_guard lock(mutex_);
  const auto found = by_number_.find(number);
  return found != by_number_.end() ? found->second : nullptr;
}

uint32_t RewrittenKernels::stack_of(const RewrittenKernel& kernel,
                                    const std::vector<ptx::Site>& sites) {
  PtxSource& source = *kernel.image.source;
  std::vector<RawFrame> frames;
  for (const ptx::Site& site : sites) {
    const ChosenPtx::Part& part = source.chosen.parts.at(site.unit);
    const bool is_embedded = !part.section.empty();
    uint32_t& image = source.sent[is_embedded ? 0 : site.unit];
    if (image == 0)
      image = checker_.stacks.send_image(is_embedded ? source.chosen.cubin : part.text);
    const std::string name = kernel.code->functions.at(site.function) + '\0' + part.section;
    frames.push_back({checker_.stacks.code_id(CodeMessage::kPtx, name, image), 0, site.line});
  }
  return checker_.stacks.stack_id(frames);
}

template <class Fits>
std::vector<std::shared_ptr<RewrittenKernel>> RewrittenKernels::those(Fits fits, bool forget) {
  std::vector<std::shared_ptr<RewrittenKernel>> found;
  const std::lock_guard lock(mutex_);
  for (auto each = by_function_.begin(); each != by_function_.end();) {
    const bool is_one = fits(*each->second);
    if (is_one) found.push_back(each->second);
    if (is_one && forget) by_number_.erase(each->second->number);
    each = is_one && forget ? by_function_.erase(each) : std::next(each);
  }
  return found;
}

// A kernel with no image may be of this one too, and its handle may now be given to another.
void RewrittenKernels::unload(void* handle, const std::function<void()>& read_faults) {
  const auto fits = [&](const RewrittenKernel& each) {
    return each.image.handle == handle || each.image.handle == nullptr;
  };
  const std::lock_guard preparing(preparing_);
  images.remove(handle);
  for (const auto& kernel : those(fits, false)) {
    for (const auto& [registers, build] : kernel->builds) {
      const OwnCalls own(kernel->context);
      if (build.module != nullptr) driver().unload_module(build.module);
    }
  }
  read_faults();
  for (const auto& kernel : those(fits, true)) {
    for (const uint64_t address : kernel->variables)
      remove_untracked(checker_, Memory::kVariable, address);
  }
}

void RewrittenKernels::context_ended(CUcontext context) {
  those([&](const RewrittenKernel& each) { return each.context == context; }, true);
}

}  // namespace igt::mem
