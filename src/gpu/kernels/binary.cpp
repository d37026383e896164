#include "gpu/kernels/binary.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <filesystem>
#include <set>

#include "base/file.h"
#include "base/mapped_file.h"
#include "base/strings.h"
#include "gpu/kernels/member_reader.h"
#include "gpu/kernels/triton.h"

namespace igt {
namespace {

constexpr const char* kWhatIsRead =
    "igt kern reads cubins, fatbins, PTX, AMD code objects and offload bundles, and the programs, "
    "objects, libraries and folders that hold them.";

std::string without_extension(const std::string& path) {
  return path.substr(0, path.size() - extension(path).size());
}

std::string advice_for_foreign(std::string_view bytes, const std::string& path) {
  if (starts_with(bytes, "!<thin>")) return "It is a thin archive. Name the objects that it lists.";
  if (is_utf16(bytes)) return "If it is PTX in UTF-16, save it again as UTF-8.";
  if (starts_with(bytes, "\x1F\x8B") || starts_with(bytes, "PK\x03\x04"))
    return "It is compressed. Unpack it first.";
  const std::string suffix = extension(path);
  if (suffix == ".igt") return "To check the launches in a trace, give it to --launches.";
  if (suffix == ".cu" || suffix == ".cl" || suffix == ".hip")
    return "Compile it first, as with 'nvcc --cubin'.";
  return kWhatIsRead;
}

bool is_named_as_code(const std::string& path) {
  const std::string suffix = extension(path);
  return suffix == ".cubin" || suffix == ".fatbin" || suffix == ".ptx" || suffix == ".hsaco";
}

// PTX knows what machine code does not: which shared memory is dynamic, and the least blocks.
void learn_from(const Kernel& ptx, Kernel& cubin) {
  if (ptx.target.sm == cubin.target.sm) {
    cubin.bound_blocks = ptx.bound_blocks;
    if (ptx.dynamic_shared != DynamicShared::kUnknown) cubin.dynamic_shared = ptx.dynamic_shared;
  } else if (ptx.dynamic_shared == DynamicShared::kYes) {
    // Another architecture may have had other source, so it takes both to be sure.
    if (cubin.dynamic_shared == DynamicShared::kLikely) cubin.dynamic_shared = DynamicShared::kYes;
    if (cubin.dynamic_shared == DynamicShared::kUnknown)
      cubin.dynamic_shared = DynamicShared::kLikely;
  }
}

// Joins what came from one compilation: from one fatbin, or from files that differ in extension.
void join_ptx_to_cubins(std::vector<Kernel>& kernels) {
  std::unordered_map<const KernelName*, std::vector<Kernel*>> ptx_of;
  for (auto first = kernels.begin(), last = first; first != kernels.end(); first = last) {
    const Module* module = first->module.get();
    const std::string stem = without_extension(module->path);
    const uint64_t container = module->member.container;
    for (; last != kernels.end(); ++last) {
      const Module* other = last->module.get();
      if (other != module &&
          (other->member.container != container || without_extension(other->path) != stem))
        break;
      module = other;
      if (last->format != CodeFormat::kPtx) continue;
      if (auto& all = ptx_of[last->name.get()]; all.size() < architectures().size())
        all.push_back(&*last);
    }
    for (auto cubin = first; cubin != last && !ptx_of.empty(); ++cubin) {
      const auto found = ptx_of.find(cubin->name.get());
      if (cubin->format != CodeFormat::kCubin || found == ptx_of.end()) continue;
      const Kernel* nearest = found->second.front();
      for (Kernel* ptx : found->second) {
        if (ptx->target.sm != cubin->target.sm) continue;
        ptx->repeats_cubin = true;
        nearest = ptx;
      }
      if (!cubin->launch_shared_bytes) learn_from(*nearest, *cubin);
    }
    ptx_of = {};
  }
}

void mark_namesakes(std::vector<Kernel>& kernels) {
  const auto is_apart = [](const Module& a, const Module& b) {
    return a.member.object != b.member.object ||
           (a.path != b.path && without_extension(a.path) != without_extension(b.path));
  };
  std::unordered_map<const KernelName*, Kernel*> first_of;
  for (Kernel& kernel : kernels) {
    Kernel& first = *first_of.try_emplace(kernel.name.get(), &kernel).first->second;
    first.has_namesake |= is_apart(*first.module, *kernel.module);
  }
  for (Kernel& kernel : kernels) kernel.has_namesake = first_of[kernel.name.get()]->has_namesake;
}

class BinaryReader {
 public:
  void read_path(const std::string& path) {
    struct stat info{};
    if (stat(path.c_str(), &info) != 0) throw errno_error("cannot read '" + path + "'");
    if (!S_ISDIR(info.st_mode)) return read_file(path, true);
    const size_t before = results();
    read_folder(path);
    if (results() == before)
      add_fault(binary_, {path, {}, {}, "the folder holds no kernel", kWhatIsRead});
  }

  // What was asked for by name must hold kernels.
  void read_bytes(const BinaryFile& file, bool was_named) {
    const size_t before = results(), intermediate = binary_.intermediate_members;
    const FileKind kind = read_members(file, names_, binary_);
    if (results() > before) return;
    if (kind == FileKind::kForeign && (was_named || is_named_as_code(file.path))) {
      add_fault(binary_,
                {file.path,
                 {},
                 0,
                 file.bytes.empty() ? "it is empty"
                                    : "it does not start like any kernel binary, and holds none",
                 advice_for_foreign(file.bytes, file.path)});
    } else if (was_named && binary_.intermediate_members > intermediate) {
      add_fault(binary_, {file.path,
                          {},
                          {},
                          "its GPU code is intermediate code for link-time optimisation",
                          "Read the linked program."});
    } else if (was_named) {
      add_fault(binary_, {file.path,
                          {},
                          {},
                          kind == FileKind::kHostCode ? "it holds no GPU code"
                                                      : "its GPU code has no kernel",
                          "The kernels may be in a library that it loads, or be compiled when it "
                          "runs. Read that library, or the compiler's cache folder."});
    }
  }

  Binary finish() {
    join_ptx_to_cubins(binary_.kernels);
    mark_namesakes(binary_.kernels);
    return std::move(binary_);
  }

 private:
  size_t results() const {
    return binary_.kernels.size() + binary_.faults.size() + binary_.faults_left_out;
  }

  void read_file(const std::string& path, bool was_named) {
    struct stat info{};
    // Libraries come with links to them.
    if (stat(path.c_str(), &info) == 0 && !seen_.emplace(info.st_dev, info.st_ino).second) return;
    std::optional<MappedFile> file;
    try {
      file.emplace(path);
    } catch (const Error& error) {
      return add_fault(binary_, {{}, {}, {}, error.what(), error.fix()});
    }
    const size_t first = binary_.kernels.size();
    read_bytes({path, file->bytes(), [&](size_t bytes) { file->passed(bytes); }}, was_named);
    if (binary_.kernels.size() == first || !is_named_as_code(path)) return;
    if (const auto launch = triton_launch_beside(path)) {
      for (size_t i = first; i < binary_.kernels.size(); ++i) launch->apply_to(binary_.kernels[i]);
    }
  }

  static std::optional<TritonLaunch> triton_launch_beside(const std::string& path) {
    constexpr off_t kByteLimit = 1 << 20;
    const std::string json = without_extension(path) + ".json";
    struct stat info{};
    if (stat(json.c_str(), &info) != 0 || !S_ISREG(info.st_mode) || info.st_size > kByteLimit)
      return std::nullopt;
    return triton_launch_in(igt::read_file(json).value_or(""));
  }

  // Links to folders are not followed, since they can make a loop.
  void read_folder(const std::filesystem::path& folder) {
    std::error_code failure, ignored;
    std::set<std::filesystem::directory_entry> entries;
    for (std::filesystem::directory_iterator each(folder, failure), end; !failure && each != end;
         each.increment(failure)) {
      entries.insert(*each);
    }
    if (failure)
      add_fault(binary_, {folder, {}, {}, "cannot list the folder: " + failure.message(), {}});
    for (const auto& entry : entries) {
      if (entry.is_regular_file(ignored)) read_file(entry.path(), false);
      if (entry.is_directory(ignored) && !entry.is_symlink(ignored)) read_folder(entry.path());
    }
  }

  Binary binary_;
  KernelNames names_;
  std::set<std::pair<dev_t, ino_t>> seen_;
};

}  // namespace

std::string BinaryFault::message() const {
  if (path.empty()) return cause;
  return fmt::format("'{}'{}{}: {}", path, offset ? fmt::format(" at offset {}", *offset) : "",
                     object.empty() ? "" : ", in " + object, cause);
}

Binary read_binary(const std::vector<std::string>& paths) {
  BinaryReader reader;
  for (const std::string& path : paths) reader.read_path(path);
  return reader.finish();
}

Binary read_binary_bytes(const std::string& path, std::string_view bytes) {
  BinaryReader reader;
  reader.read_bytes({path, bytes, [](size_t) {}}, true);
  return reader.finish();
}

}  // namespace igt
