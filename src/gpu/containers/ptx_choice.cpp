#include "gpu/containers/ptx_choice.h"

#include "base/strings.h"
#include "gpu/binary/cubin_attributes.h"
#include "gpu/binary/elf_image.h"
#include "gpu/containers/containers.h"
#include "gpu/containers/unpack.h"
#include "gpu/ptx/reader.h"

namespace igt {
namespace {

constexpr std::string_view kEmbeddedPtx = ".nv_debug_ptx_txt";

// The members of a fatbin that a device can use.
class Candidates final : public MemberSink {
 public:
  Candidates(std::string_view fatbin, uint32_t device_sm)
      : fatbin_(fatbin), device_{device_sm, 0, {}} {
    read_fatbin(fatbin, *this);
  }

  void found(Member member, std::string_view stored, std::string_view /*container*/) override {
    member.offset = static_cast<uint64_t>(stored.data() - fatbin_.data());
    member.bytes = stored.size();
    const Target target{member.sm, member.suffix, {}};
    if (member.kind == Member::Kind::kElf ? machine_code_runs_on(target, device_)
                                          : ptx_runs_on(target, device_))
      members_.push_back(member);
  }
  // NOLINTNEXTLINE(bugprone-exception-copy-constructor-throws)
  void damaged(const DamageError& error) override { throw error; }
  void enter_object(std::string_view /*name*/) override {}
  void passed(size_t /*bytes*/) override {}

  // As the driver chooses, or else the one for that architecture.
  const Member* best(Member::Kind kind,
                     std::optional<std::pair<uint32_t, char>> wanted = {}) const {
    const Member* chosen = nullptr;
    for (const Member& each : members_) {
      const std::pair target(each.sm, each.suffix);
      if (each.kind == kind && wanted.value_or(target) == target &&
          (chosen == nullptr || target > std::pair(chosen->sm, chosen->suffix)))
        chosen = &each;
    }
    return chosen;
  }

  std::string content_of(const Member& member) const {
    return std::string(Unpacker().unpack(member, fatbin_));
  }

 private:
  std::string_view fatbin_;
  Target device_;
  std::vector<Member> members_;
};

// That of the PTX that it was built from.
uint32_t virtual_sm_of(const ElfImage& cubin) {
  constexpr size_t kPlaceInNote = 26;
  if (const auto note = cubin.find_section(".note.nv.cuinfo"))
    return read_from<uint16_t>(cubin.content_of(*note), kPlaceInNote, "a cubin's note");
  return has_old_layout(cubin.header()) ? cubin.header().e_flags >> 16 & 0xFF
                                        : sm_of(cubin.header());
}

// By the options of ptxas, which cubins state from CUDA 12.8 on.
bool was_free_to_fuse(const ElfImage& cubin) {
  const auto note = cubin.find_section(".note.nv.tkinfo");
  const std::string_view options = note ? cubin.content_of(*note) : "";
  return !contains(options, "fmad false") && !contains(options, "fmad=false") &&
         !contains(options, "-O 0") && !contains(options, "-O0");
}

std::vector<Elf64_Shdr> sections_with_ptx(const ElfImage& cubin) {
  std::vector<Elf64_Shdr> found;
  for (size_t i = 0; i < cubin.section_count(); ++i) {
    if (cubin.name_of(cubin.section(i), kEmbeddedPtx.size()) == kEmbeddedPtx)
      found.push_back(cubin.section(i));
  }
  return found;
}

void take_embedded(std::string cubin, ChosenPtx& chosen) {
  const ElfImage elf(cubin);
  for (const Elf64_Shdr& section : sections_with_ptx(elf)) {
    std::string text(elf.content_of(section));
    std::replace(text.begin(), text.end(), '\0', '\n');
    if (ptx::looks_like_ptx(text))
      chosen.parts.push_back({std::move(text), std::string(elf.name_of(section))});
  }
  if (!chosen.parts.empty()) chosen.cubin = std::move(cubin);
}

void take_member(const Candidates& fatbin, const Member* member, ChosenPtx& chosen) {
  if (member == nullptr) return;
  std::string text = fatbin.content_of(*member);
  text.resize(std::min(text.find('\0'), text.size()));
  chosen.parts.push_back({std::move(text), ""});
}

}  // namespace

std::string_view image_at(const void* start) {
  const auto* const bytes = static_cast<const char*>(start);
  const std::string_view magic(bytes, strnlen(bytes, 4));
  if (magic == kFatbinMagic) {
    const std::string_view header(bytes, 16);
    return {bytes, read_from<uint16_t>(header, 6, "") + read_from<uint64_t>(header, 8, "")};
  }
  if (magic != ELFMAG) return ptx::looks_like_ptx(bytes) ? bytes : "";
  const auto header = read_from<Elf64_Ehdr>({bytes, sizeof(Elf64_Ehdr)}, 0, "");
  if (header.e_ident[EI_CLASS] != ELFCLASS64) return {};
  return {bytes, std::max(header.e_shoff + uint64_t{header.e_shnum} * header.e_shentsize,
                          header.e_phoff + uint64_t{header.e_phnum} * header.e_phentsize)};
}

bool may_have_ptx(std::string_view image) {
  return starts_with(image, ELFMAG) ? !sections_with_ptx(ElfImage(image)).empty() : !image.empty();
}

ChosenPtx choose_ptx(std::string_view image, const std::vector<std::string_view>& linked_from,
                     uint32_t device_sm) {
  ChosenPtx chosen;
  if (starts_with(image, ELFMAG)) {
    chosen.may_fuse = was_free_to_fuse(ElfImage(image));
    take_embedded(std::string(image), chosen);
    return chosen;
  }
  if (!starts_with(image, kFatbinMagic)) {
    chosen.parts.push_back({std::string(image), ""});
    return chosen;
  }
  const Candidates fatbin(image, device_sm);
  const Member* machine_code = fatbin.best(Member::Kind::kElf);
  std::string cubin = machine_code != nullptr ? fatbin.content_of(*machine_code) : "";
  // PTX for another architecture may be another program.
  std::optional<std::pair<uint32_t, char>> wanted;
  if (machine_code != nullptr) {
    wanted = {virtual_sm_of(ElfImage(cubin)), machine_code->suffix};
    chosen.may_fuse = was_free_to_fuse(ElfImage(cubin));
  }
  take_member(fatbin, fatbin.best(Member::Kind::kPtx, wanted), chosen);
  for (size_t i = 0, own = chosen.parts.size(); own == 0 && i < linked_from.size(); ++i) {
    const Candidates object(linked_from[i], device_sm);
    take_member(object, object.best(Member::Kind::kPtx, wanted), chosen);
  }
  if (chosen.parts.empty() && !cubin.empty()) take_embedded(std::move(cubin), chosen);
  return chosen;
}

}  // namespace igt
