#include <elf.h>
#include <fmt/core.h>

#include "analysis/kern/kern_report.h"
#include "base/bytes.h"
#include "base/error.h"
#include "base/file.h"
#include "fuzz/read_everything.h"
#include "fuzz/targets.h"
#include "gpu/kernels/triton.h"
#include "tools/kern/launch_file.h"

namespace igt::fuzz {
namespace {

constexpr size_t kRowsShown = 20;

std::string sample(const std::string& name) {
  const auto bytes = read_file(KERNELS "/" + name);
  require(bytes.has_value(), "the samples are there");
  return bytes.value_or("");
}

void check_review(const Binary& binary, const KernQuery& query, unsigned variant) {
  Review review = review_kernels(select_kernels(binary.kernels, {}, {}), query);
  sort_kernels(review.kernels, measures()[variant % measures().size()]);
  add_advice(review, query, kRowsShown);
  for (const KernelRow& row : review.kernels) {
    const auto& occupancy = row.fit.occupancy;
    require(!occupancy || (occupancy->percent > 0 && occupancy->percent <= 100),
            "0 < occupancy <= 100");
  }
  std::optional<Comparison> comparison;
  if (variant % 5 == 0) {
    comparison = compare_builds(review.kernels, review.kernels, {});
    require(comparison->changes.empty(), "a build is the same as itself");
  }
  const KernRun run{{"input"}, {}, "0", kRowsShown, binary.faults};
  check_formats(make_kern_report(review, comparison, run), variant % 160);
}

bool run_binary(std::string_view input) {
  const auto variant = static_cast<unsigned>(input.size());
  const Binary binary = read_binary_bytes("input", input);
  require(!binary.kernels.empty() || !binary.faults.empty(), "no kernel comes with a reason");
  for (const BinaryFault& fault : binary.faults)
    require(fault.offset.value_or(0) <= input.size(), "a fault's offset is in the file");
  KernQuery query;
  if (variant % 2 == 1) {
    Launch& launch = query.launch.emplace();
    launch.block = launch.grid = Dims{variant % 1100, 1, 1};
  }
  if (variant % 3 == 1) query.devices = {{90, 0, {}}, {0, 0, "gfx90a:xnack+"}};
  check_review(binary, query, variant);
  return !binary.kernels.empty();
}

// Not compressed, so that changes reach the cubin.
std::string fatbin_of(const std::string& cubin) {
  std::array<uint64_t, 10> headers{0x0010'0001'BA55'ED50, 64 + cubin.size(), 0x40'0101'0002,
                                   cubin.size()};
  return std::string(bytes_of(headers)) + cubin;
}

std::string object_of(const std::string& fatbin) {
  const std::string names("\0.nv_fatbin\0", 12);
  struct {
    Elf64_Ehdr header;
    std::array<Elf64_Shdr, 3> sections;
  } start{};
  std::copy_n(ELFMAG "\x02\x01\x01", 7, start.header.e_ident);
  start.header.e_type = ET_REL;
  start.header.e_shoff = start.header.e_ehsize = sizeof start.header;
  start.header.e_shentsize = sizeof(Elf64_Shdr);
  start.header.e_shnum = 3;
  start.header.e_shstrndx = 1;
  start.sections[1] = {0, SHT_STRTAB, 0, 0, sizeof start, names.size(), 0, 0, 0, 0};
  start.sections[2] = {1, SHT_PROGBITS, 0, 0, sizeof start + names.size(), fatbin.size(), 0, 0, 0,
                       0};
  return std::string(bytes_of(start)) + names + fatbin;
}

std::string archive_of(const std::string& object) {
  const auto member = [](std::string_view name, const std::string& content) {
    return fmt::format("{:48}{:<10}`\n{}", name, content.size(), content);
  };
  return "!<arch>\n" + member("//", "a_long_name_for_an_object.o/\n\n") + member("/0", object);
}

std::vector<std::string> binary_seeds() {
  const std::string fatbin = fatbin_of(sample("triton/2/square.cubin"));
  std::vector<std::string> seeds{fatbin, object_of(fatbin), archive_of(object_of(fatbin))};
  for (const std::string& seed : seeds)
    require(read_binary_bytes("seed", seed).kernels.size() == 1, "the made-up seeds are whole");
  for (const char* name :
       {"cuda12-lz4.fatbin", "cuda12-sm_75.cubin", "cuda13-relocatable.fatbin",
        "cuda13-sm_90.cubin", "cuda13-worse.fatbin", "cuda13.ptx", "gfx90a.hsaco", "amd.bundle",
        "amd-zstd.bundle", "triton/1/square.hsaco", "triton/2/square.ptx"})
    seeds.push_back(sample(name));
  return seeds;
}

bool run_launches(std::string_view input) {
  static const Binary binary = read_binary_bytes("sample", sample("cuda13-zstd.fatbin"));
  KernQuery query;
  try {
    query.launches = launches_in_toml(std::string(input), "launches.toml");
  } catch (const Error&) {
    return false;
  }
  check_review(binary, query, static_cast<unsigned>(input.size()));
  return true;
}

bool run_text(std::string_view input) {
  const auto triton = triton_launch_in(input);
  require(!triton || triton->threads > 0, "Triton's block is not empty");
  const bool has_listing = !parse_listings(input).empty();
  return run_launches(input) || triton || has_listing;
}

std::vector<std::string> text_seeds() {
  return {sample("triton/2/square.json"),
          "device = ['h100', 8.6, 'gfx90a:xnack-']\nblock = '16x16'\n"
          "[[launch]]\nkernel = 'tiled'\ngrid = [4, 70000]\ndynamic_shared = '64K'\n"
          "[[launch]]\nkernel = \"paired\"\ncluster = 2\ngrid = 3\nshared_opt_in = true\n",
          "\t.section .text.plain\n.text.plain:\n /*0000*/ @!P0 LDG.E R0, [R2] ;\n.L_x_0:\n"
          " /*0010*/ { MOV R1, R2 ;\n"};
}

}  // namespace

const Target kBinary{run_binary, binary_seeds};
const Target kLaunches{run_text, text_seeds};

}  // namespace igt::fuzz
