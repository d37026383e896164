#include "gpu/kernels/member_reader.h"

#include <fmt/core.h>

#include <atomic>
#include <future>

#include "base/demangle.h"
#include "base/process.h"
#include "base/strings.h"
#include "gpu/containers/containers.h"
#include "gpu/containers/unpack.h"
#include "gpu/kernels/amd_code_object.h"
#include "gpu/kernels/cubin.h"
#include "gpu/kernels/ptx.h"

namespace igt {
namespace {

constexpr size_t kMostKernels = 2'000'000, kNameByteLimit = 1 << 30, kMostFaults = 100;
constexpr uint64_t kUnpackedBytesForEachStored = 200;  // beyond one member of the largest size
constexpr int kMostThreads = 4;                        // each holds one decompressed member

BinaryFault fault_at(const std::string& path, std::string object, uint64_t offset,
                     std::string cause) {
  return {path, std::move(object), offset, std::move(cause),
          "The file is cut or damaged. Copy it or build it again."};
}

class MemberList : public MemberSink {
 public:
  MemberList(const BinaryFile& file, Binary& binary) : file_(file), binary_(binary) {}

  void found(Member member, std::string_view stored, std::string_view container) override {
    constexpr size_t kMappedAroundRead = 64 << 10;
    passed(std::min(stored.size(), kMappedAroundRead));
    if (member.kind == Member::Kind::kIntermediate || member.kind == Member::Kind::kUnknown) {
      ++(member.kind == Member::Kind::kUnknown ? binary_.unknown_members
                                               : binary_.intermediate_members);
      return;
    }
    member.offset = offset_of(stored.begin());
    member.bytes = stored.size();
    member.container = offset_of(container.begin());
    member.object = object_;
    if (member.packing == Packing::kPlain) member.unpacked_bytes = member.bytes;
    // One past the limit is refused when its turn comes.
    if (member.unpacked_bytes <= kMemberByteLimit) unpacked_bytes += member.unpacked_bytes;
    members.push_back(std::move(member));
  }

  void damaged(const DamageError& error) override {
    add_fault(binary_, fault_at(file_.path, object_, offset_of(error.at()), error.what()));
  }

  void enter_object(std::string_view name) override { object_ = name; }
  void passed(size_t bytes) override { file_.passed(bytes); }

  std::vector<Member> members;
  uint64_t unpacked_bytes = 0;

 private:
  uint64_t offset_of(const char* at) const {
    return static_cast<uint64_t>(at - file_.bytes.data());
  }

  const BinaryFile& file_;
  Binary& binary_;
  std::string object_;
};

ParsedKernels parse(Member::Kind kind, std::string_view code) {
  if (kind == Member::Kind::kPtx) return kernels_of_ptx(code);
  const ElfImage elf(code);
  if (elf.header().e_machine == EM_CUDA) return kernels_of_cubin(elf, code.size());
  if (elf.header().e_machine == EM_AMDGPU) return kernels_of_amd_code_object(elf, code);
  throw DamageError(code, "a member is code for neither NVIDIA's GPUs nor AMD's");
}

// Reads members on one thread.
class Worker {
 public:
  Worker(const BinaryFile& file, KernelNames& names) : file_(file), names_(names) {}

  Binary read(const Member& member) {
    Binary result;
    const auto module = std::make_shared<const Module>(Module{file_.path, member});
    std::string_view code;
    try {
      code = unpacker_.unpack(member, file_.bytes);
      if (member.kind == Member::Kind::kBundle) {
        read_unpacked_bundle(module, code, result);
      } else {
        add(module, parse(member.kind, code), result);
      }
    } catch (const DamageError& error) {
      const char* start = code.empty() ? file_.bytes.data() + member.offset : code.data();
      add_fault(result, fault_in(member, !code.empty(), static_cast<uint64_t>(error.at() - start),
                                 error.what()));
    }
    file_.passed(member.bytes);
    return result;
  }

 private:
  BinaryFault fault_in(const Member& member, bool is_unpacked, uint64_t offset,
                       const std::string& cause) const {
    if (member.packing == Packing::kPlain || !is_unpacked) {
      return fault_at(file_.path, member.object, member.offset + offset, cause);
    }
    return fault_at(file_.path, member.object, member.offset,
                    fmt::format("{} (at {} in the decompressed member)", cause, offset));
  }

  void add(const std::shared_ptr<const Module>& module, ParsedKernels parsed, Binary& result) {
    result.kernels.reserve(result.kernels.size() + parsed.size());
    for (auto& [symbol, kernel] : parsed) {
      kernel.name = names_.name_of(symbol);
      kernel.module = module;
      if (kernel.target.suffix == 0) kernel.target.suffix = module->member.suffix;
      result.kernels.push_back(std::move(kernel));
    }
  }

  void read_unpacked_bundle(const std::shared_ptr<const Module>& module, std::string_view bundle,
                            Binary& result) {
    if (!starts_with(bundle, kBundleMagic)) throw DamageError(bundle, "it is no offload bundle");
    const BinaryFile inner{file_.path, bundle, [](size_t) {}};
    MemberList list(inner, result);
    list.attempt([&] { read_bundle(bundle, list); });
    for (const Member& member : list.members) {
      list.attempt([&] {
        add(module, parse(member.kind, bundle.substr(member.offset, member.bytes)), result);
      });
    }
    for (BinaryFault& fault : result.faults)
      fault = fault_in(module->member, true, fault.offset.value_or(0), fault.cause);
  }

  const BinaryFile& file_;
  KernelNames& names_;
  Unpacker unpacker_;
};

int thread_count(uint64_t bytes) {
  return bytes < (1 << 20) ? 1 : std::min(static_cast<int>(usable_cores()), kMostThreads);
}

void merge(Binary& from, Binary& into) {
  std::move(from.kernels.begin(), from.kernels.end(), std::back_inserter(into.kernels));
  for (BinaryFault& fault : from.faults) add_fault(into, std::move(fault));
  into.faults_left_out += from.faults_left_out;
  into.intermediate_members += from.intermediate_members;
  from = {};
}

// nvcc makes a static kernel unique with a prefix like __nv_static_27__<27 characters>_.
std::string_view without_static_prefix(std::string_view symbol) {
  const size_t start =
      starts_with(symbol, "__nv_static_") ? symbol.find("__Z") : std::string_view::npos;
  return start == std::string_view::npos ? symbol : symbol.substr(start + 1);
}

}  // namespace

std::shared_ptr<const KernelName> KernelNames::name_of(std::string_view symbol) {
  std::unique_lock held(lock_);
  auto found = names_.find(symbol);
  if (found == names_.end()) {
    held.unlock();
    const auto text = demangle(std::string(without_static_prefix(symbol)));
    auto name = std::make_shared<const KernelName>(
        KernelName{std::string(symbol), text.value_or(std::string(symbol))});
    held.lock();
    found = names_.emplace(name->symbol, name).first;
  }
  // Reports repeat the name for each kernel.
  name_bytes_ += symbol.size() + found->second->text.size();
  if (++kernels_ > kMostKernels || name_bytes_ > kNameByteLimit) {
    throw Error("there are over 2 million kernels, or their names take over 1 GiB",
                "Read fewer files at a time.");
  }
  return found->second;
}

void add_fault(Binary& binary, BinaryFault fault) {
  if (binary.faults.size() < kMostFaults) {
    binary.faults.push_back(std::move(fault));
  } else {
    ++binary.faults_left_out;
  }
}

FileKind read_members(const BinaryFile& file, KernelNames& names, Binary& binary) {
  MemberList list(file, binary);
  const FileKind kind = find_members(file.bytes, list);
  const std::vector<Member>& members = list.members;
  if (list.unpacked_bytes > kMemberByteLimit + kUnpackedBytesForEachStored * file.bytes.size()) {
    add_fault(binary, fault_at(file.path, {}, members.front().offset,
                               fmt::format("its members claim {} bytes when decompressed, and the "
                                           "limit is 1 GiB and {} times the file's size",
                                           list.unpacked_bytes, kUnpackedBytesForEachStored)));
    return kind;
  }

  std::vector<Binary> results(members.size());
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    Worker worker(file, names);
    for (size_t i = next++; i < members.size(); i = next++) results[i] = worker.read(members[i]);
  };
  std::vector<std::future<void>> helpers;
  // Deferred where no thread can be had.
  for (int i = thread_count(list.unpacked_bytes); i > 1; --i)
    helpers.push_back(std::async(std::launch::async | std::launch::deferred, work));
  work();
  for (auto& helper : helpers) helper.get();

  size_t count = 0;
  for (const Binary& result : results) count += result.kernels.size();
  if (binary.kernels.empty()) binary.kernels.reserve(count);
  for (Binary& result : results) merge(result, binary);
  return members.empty() ? kind : FileKind::kGpuCode;
}

}  // namespace igt
