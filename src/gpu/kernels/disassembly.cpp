#include "gpu/kernels/disassembly.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/mapped_file.h"
#include "base/process.h"
#include "base/strings.h"
#include "gpu/containers/unpack.h"
#include "gpu/drivers/cuda_files.h"

namespace igt {
namespace {

Fd memory_file(std::string_view content = {}) {
  Fd file = memory_file_with(content);
  if (!file) throw errno_error("cannot make a file in memory");
  return file;
}

std::string content_of(const Fd& file) {
  lseek(file.get(), 0, SEEK_SET);
  return read_to_end(file.get()).value_or("");
}

// What the program prints for that standard input.
std::string output_of(std::vector<std::string> words, std::string_view input) {
  const std::array<Fd, 3> streams{memory_file(input), memory_file(), memory_file()};
  const auto pointers = pointers_to(words);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int fd = 0; fd < 3; ++fd)
    posix_spawn_file_actions_adddup2(&actions, streams.at(static_cast<size_t>(fd)).get(), fd);
  pid_t child = 0;
  const int failure = posix_spawn(&child, pointers[0], &actions, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) throw Error("cannot run '" + words[0] + "': " + errno_text(failure));
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  if (status != 0) {
    constexpr size_t kLongestReason = 300;
    const std::string reason(trim(content_of(streams[2]).substr(0, kLongestReason)));
    throw Error(reason.empty() ? "nvdisasm failed" : reason);
  }
  return content_of(streams[1]);
}

// From "@!P0 LDG.E R0, [R2] ;". A brace opens a pair that is issued together.
std::string opcode_of(std::string_view text) {
  if (starts_with(text, "{")) text = trim(text.substr(1));
  if (starts_with(text, "@")) text = trim(text.substr(std::min(text.find(' '), text.size())));
  return std::string(text.substr(0, text.find_first_of(" .;")));
}

}  // namespace

std::optional<std::string> find_nvdisasm() {
  if (auto path = find_on_path("nvdisasm")) return path;
  for (const auto& roots : {chosen_toolkits(), usual_toolkits()}) {
    for (const std::string& root : roots) {
      if (path_exists(root + "/bin/nvdisasm")) return root + "/bin/nvdisasm";
    }
  }
  return std::nullopt;
}

std::map<std::string, Listing> parse_listings(std::string_view text) {
  constexpr std::string_view kCode = ".text.";
  std::map<std::string, Listing> listings;
  Listing* listing = nullptr;
  for (const std::string& whole : split(text, '\n')) {
    const std::string_view line = trim(whole);
    const size_t comment_end = line.find("*/", 2);
    if (starts_with(line, kCode) && ends_with(line, ":")) {
      listing = &listings[std::string(line.substr(kCode.size(), line.size() - kCode.size() - 1))];
    } else if (starts_with(line, ".section")) {
      listing = nullptr;
    } else if (listing != nullptr && starts_with(line, "/*") &&
               comment_end != std::string_view::npos) {
      const std::string_view instruction = trim(line.substr(comment_end + 2));
      listing->lines.push_back(
          std::string(line.substr(2, comment_end - 2)).append("  ").append(instruction));
      ++listing->mix[opcode_of(instruction)];
    } else if (listing != nullptr && ends_with(line, ":")) {
      listing->lines.emplace_back(line);
    }
  }
  return listings;
}

std::map<std::string, Listing> disassemble(const std::string& nvdisasm,
                                           const std::vector<const Kernel*>& kernels) {
  const Module& module = *kernels.front()->module;
  const MappedFile file(module.path);
  Unpacker unpacker;
  std::vector<std::string> indexes;
  indexes.reserve(kernels.size());
  for (const Kernel* kernel : kernels) indexes.push_back(std::to_string(kernel->symbol_index));
  return parse_listings(output_of({nvdisasm, "-c", "-fun", join(indexes, ","), "/proc/self/fd/0"},
                                  unpacker.unpack(module.member, file.bytes())));
}

}  // namespace igt
