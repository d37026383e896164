#include "tools/kern/listings.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/units.h"

namespace igt {
namespace {

constexpr size_t kMostListings = 500;

void add_from_module(const std::string& nvdisasm, const std::vector<KernelRow*>& rows) {
  std::vector<const Kernel*> kernels;
  kernels.reserve(rows.size());
  for (const KernelRow* row : rows) kernels.push_back(row->kernel);
  const auto listings = disassemble(nvdisasm, kernels);
  for (KernelRow* row : rows) {
    const auto found = listings.find(row->kernel->name->symbol);
    if (found == listings.end()) throw Error("nvdisasm printed nothing for a kernel");
    row->listing = std::make_shared<Listing>(found->second);
  }
}

}  // namespace

void add_listings(Review& review, const KernOptions& options) {
  const size_t shown =
      options.top == 0 ? review.kernels.size() : std::min(options.top, review.kernels.size());
  std::map<const Module*, std::vector<KernelRow*>> by_module;
  size_t cubins = 0;
  for (size_t i = 0; i < shown; ++i) {
    KernelRow& row = review.kernels[i];
    if (row.kernel->format != CodeFormat::kCubin) continue;
    by_module[row.kernel->module.get()].push_back(&row);
    ++cubins;
  }
  if (cubins > kMostListings) {
    throw Error(fmt::format("--disassemble would list {} kernels, and the limit is {}", cubins,
                            kMostListings),
                "Choose some with --kernel, --arch or --top.");
  }
  if (cubins < shown) {
    review.warnings.push_back("No listing for " +
                              count_of(static_cast<int64_t>(shown - cubins), "kernel") +
                              ": nvdisasm reads cubins, and neither PTX nor AMD's code");
  }
  const auto nvdisasm = options.nvdisasm.empty() ? find_nvdisasm() : options.nvdisasm;
  if (!nvdisasm) {
    if (cubins > 0)
      review.warnings.emplace_back(
          "No listing: nvdisasm is not on PATH or in the CUDA toolkit. Install it, or name it with "
          "--nvdisasm");
    return;
  }
  std::set<std::string> failures;
  for (const auto& [module, rows] : by_module) {
    try {
      add_from_module(*nvdisasm, rows);
    } catch (const Error& error) {
      failures.insert(
          fmt::format("No listing for {}: {}", rows[0]->kernel->target.name(), error.what()));
    }
  }
  review.warnings.insert(review.warnings.end(), failures.begin(), failures.end());
}

}  // namespace igt
