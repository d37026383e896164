#include "gpu/kernels/amd_code_object.h"

#define MSGPACK_NO_BOOST
#include <map>
#include <msgpack/object.hpp>
#include <msgpack/unpack.hpp>
#include <unordered_map>

#include "base/numbers.h"
#include "base/strings.h"
#include "gpu/kernels/amd_instructions.h"

namespace igt {
namespace {

constexpr uint32_t kMetadataNote = 32;

struct Metadata {
  ParsedKernels kernels;
  std::string_view target;
};

using Packed = msgpack::object;

void expect(const Packed& value, msgpack::type::object_type type) {
  if (value.type != type) throw msgpack::type_error();
}

std::string_view text_of(const Packed& value) {
  expect(value, msgpack::type::STR);
  return {value.via.str.ptr, value.via.str.size};
}

uint32_t number_of(const Packed& value) {
  expect(value, msgpack::type::POSITIVE_INTEGER);
  return static_cast<uint32_t>(std::min<uint64_t>(value.via.u64, UINT32_MAX));
}

template <class Visit>
void for_each_element(const Packed& array, Visit visit) {
  expect(array, msgpack::type::ARRAY);
  std::for_each_n(array.via.array.ptr, array.via.array.size, visit);
}

template <class Visit>
void for_each_member(const Packed& map, Visit visit) {
  expect(map, msgpack::type::MAP);
  std::for_each_n(map.via.map.ptr, map.via.map.size,
                  [&](const msgpack::object_kv& each) { visit(text_of(each.key), each.val); });
}

bool is_true(const Packed& value) {
  return value.type == msgpack::type::BOOLEAN && value.via.boolean;
}

void add_argument(const Packed& described, Kernel& kernel) {
  Parameter argument;
  std::string_view kind;
  for_each_member(described, [&](std::string_view key, const Packed& value) {
    if (key == ".offset") argument.offset = number_of(value);
    if (key == ".size") argument.bytes = number_of(value);
    if (key == ".value_kind") kind = text_of(value);
  });
  if (kind == "dynamic_shared_pointer" || kind == "hidden_dynamic_lds_size")
    kernel.dynamic_shared = DynamicShared::kYes;
  if (starts_with(kind, "hidden_")) return;
  kernel.parameters.push_back(argument);
  kernel.parameter_bytes = argument.offset + argument.bytes;
}

void add_kernel(const Packed& described, ParsedKernels& kernels) {
  std::string_view symbol;
  Kernel kernel;
  for_each_member(described, [&](std::string_view key, const Packed& value) {
    if (key == ".symbol") symbol = text_of(value);
    if (key == ".vgpr_count") kernel.registers = number_of(value);
    if (key == ".sgpr_count") kernel.scalar_registers = number_of(value);
    if (key == ".group_segment_fixed_size") kernel.shared_bytes = number_of(value);
    if (key == ".private_segment_fixed_size") kernel.stack_bytes = number_of(value);
    if (key == ".uses_dynamic_stack") kernel.stack_is_unbounded = is_true(value);
    if (key == ".max_flat_workgroup_size") kernel.bound_threads = number_of(value);
    if (key == ".vgpr_spill_count") kernel.spilled_registers = number_of(value);
    if (key == ".args")
      for_each_element(value, [&](const Packed& each) { add_argument(each, kernel); });
    if (key != ".reqd_workgroup_size") return;
    Dims& block = kernel.required_block.emplace(Dims{1, 1, 1});
    size_t axis = 0;
    for_each_element(
        value, [&](const Packed& each) { block.at(axis++ % block.size()) = number_of(each); });
  });
  symbol = symbol.substr(0, symbol.rfind(".kd"));  // which is that of its descriptor
  if (symbol.empty() || kernels.size() == kMostKernelsInModule) throw msgpack::type_error();
  kernels.emplace_back(symbol, std::move(kernel));
}

void read_metadata(std::string_view bytes, Metadata& metadata) {
  constexpr size_t kMostKeys = 256, kDeepest = 16;
  const size_t size = bytes.size();
  const msgpack::unpack_limit limit(std::min(size, kMostKernelsInModule), kMostKeys, size, size,
                                    size, kDeepest);
  const auto stays_in_file = [](msgpack::type::object_type, size_t, void*) { return true; };
  try {
    const msgpack::object_handle all =
        msgpack::unpack(bytes.data(), bytes.size(), stays_in_file, nullptr, limit);
    for_each_member(all.get(), [&](std::string_view key, const Packed& value) {
      if (key == "amdhsa.target") metadata.target = text_of(value);
      if (key == "amdhsa.kernels")
        for_each_element(value, [&](const Packed& each) { add_kernel(each, metadata.kernels); });
    });
  } catch (const msgpack::unpack_error& error) {
    throw DamageError(bytes,
                      std::string("the code object's metadata does not parse: ") + error.what());
  } catch (const msgpack::type_error&) {
    throw DamageError(bytes, "the code object's metadata is not a list of up to 200,000 kernels");
  }
}

// Version 3 names its chip only by this number.
std::string chip_of(const Elf64_Ehdr& header) {
  static const std::map<uint32_t, const char*> chips{
      {0x22, "700"},  {0x23, "701"},  {0x24, "702"},  {0x28, "801"},  {0x29, "802"},
      {0x2A, "803"},  {0x2B, "810"},  {0x2C, "900"},  {0x2D, "902"},  {0x2E, "904"},
      {0x2F, "906"},  {0x30, "908"},  {0x31, "909"},  {0x32, "90c"},  {0x33, "1010"},
      {0x34, "1011"}, {0x35, "1012"}, {0x36, "1030"}, {0x37, "1031"}, {0x38, "1032"},
      {0x39, "1033"}, {0x3F, "90a"}};
  const auto found = chips.find(header.e_flags & 0xFF);
  return found != chips.end() ? std::string("gfx") + found->second : "amdgcn";
}

// False where there is none.
bool read_notes(std::string_view notes, Metadata& metadata) {
  bool found = false;
  for (uint64_t at = 0; at < notes.size();) {
    const auto note = read_from<Elf64_Nhdr>(notes, at, "a note");
    const std::string_view owner = piece_of(notes, at + sizeof note, note.n_namesz, "a note");
    at += sizeof note + round_up(note.n_namesz, 4);
    const std::string_view content = piece_of(notes, at, note.n_descsz, "a note");
    at += round_up(note.n_descsz, 4);
    if (note.n_type != kMetadataNote || !starts_with(owner, "AMDGPU")) continue;
    read_metadata(content, metadata);
    found = true;
  }
  return found;
}

}  // namespace

ParsedKernels kernels_of_amd_code_object(const ElfImage& elf, std::string_view bytes) {
  Metadata metadata;
  ReadBudget budget(bytes.size());
  bool has_metadata = false;
  for (size_t i = 0; i < elf.section_count(); ++i) {
    const Elf64_Shdr section = elf.section(i);
    if (section.sh_type == SHT_NOTE)
      has_metadata |= read_notes(budget.spend(elf.content_of(section)), metadata);
  }
  if (!has_metadata) {
    throw DamageError(bytes, "the AMD code object has no metadata of version 3 or later");
  }
  constexpr size_t kLongestTarget = 64;
  const size_t chip = metadata.target.find("gfx");
  const std::string gfx = chip == std::string_view::npos
                              ? chip_of(elf.header())
                              : std::string(metadata.target.substr(chip, kLongestTarget));

  std::unordered_map<std::string_view, ElfImage::Symbol> functions;
  for (const ElfImage::Symbol& symbol : elf.symbols()) {
    if (symbol.type == STT_FUNC && symbol.section != SHN_UNDEF)
      functions.emplace(symbol.name, symbol);
  }
  for (auto& [name, kernel] : metadata.kernels) {
    kernel.format = CodeFormat::kAmd;
    kernel.target.gfx = gfx;
    if (kernel.stack_is_unbounded) kernel.stack_bytes.reset();
    const auto function = functions.find(name);
    if (function == functions.end() || function->second.size == 0) continue;
    const Elf64_Shdr text = elf.section(function->second.section);
    const auto code = survey_amd_code(
        budget.spend(piece_of(elf.content_of(text), function->second.value - text.sh_addr,
                              function->second.size, "a kernel's code")),
        gfx);
    if (!code) continue;
    kernel.instructions = code->instructions;
    kernel.barriers = code->has_barrier ? 1 : 0;
    if (kernel.dynamic_shared == DynamicShared::kUnknown && kernel.shared_bytes == 0U &&
        code->accesses_shared_memory) {
      kernel.dynamic_shared = DynamicShared::kLikely;
    }
  }
  return std::move(metadata.kernels);
}

}  // namespace igt
