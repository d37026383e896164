// The collector's side of include/igt/igt.h.
#include <fcntl.h>
#include <sys/stat.h>

#include <cstdio>

#include "base/file.h"
#include "base/strings.h"
#include "collect/trace/ranges.h"
#include "format/requests.h"
#include "format/session_socket.h"
#include "format/session_variables.h"

namespace igt {
namespace {

// Ranges that the thread had open before a fork are not the child's.
int64_t& open_ranges(const Stream& stream) {
  thread_local struct {
    const Stream* owner;
    int64_t count;
  } ranges;
  if (ranges.owner != &stream) ranges = {&stream, 0};
  return ranges.count;
}

void begin(const char* name) {
  Stream* stream = Stream::get();
  if (stream == nullptr) return;
  guarded([&] {
    if (open_ranges(*stream)++ == 0) {
      stream->gate.enter_range();
      if (Backend* cuda = stream->flusher.backend(Api::kCuda)) cuda->gate_opened();
    }
    send_range(*stream, RangeAction::kPush, kIgtStack, {}, name != nullptr ? name : "");
  });
}

void end() {
  Stream* stream = Stream::get();
  if (stream == nullptr) return;
  guarded([&] {
    send_range(*stream, RangeAction::kPop, kIgtStack, {}, {});
    int64_t& open = open_ranges(*stream);
    if (open == 0) return;
    if (--open == 0) stream->gate.leave_range();
  });
}

// Whoever watches the file never sees half a report. Returns 0 or an errno.
int replace_file(std::string path, std::string_view content, uint32_t thread) {
  if (std::string target = real_path(path); !target.empty() && !starts_with(path, "/dev/"))
    path = std::move(target);
  struct stat info{};
  const bool special = lstat(path.c_str(), &info) == 0 && !S_ISREG(info.st_mode);
  const std::string draft = special ? path : path + "." + std::to_string(thread) + ".part";
  const int how = special ? O_TRUNC : O_EXCL;
  const Fd file(open(draft.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | how, 0666));
  if (!file) return errno;
  if (!special) give_to_calling_user(file.get());
  if (write_all(file.get(), content) && (special || rename(draft.c_str(), path.c_str()) == 0)) {
    return 0;
  }
  const int failure = errno;
  if (!special) unlink(draft.c_str());
  return failure;
}

// The program writes the file, not igt, which may have other rights and another current folder.
int export_to(const std::string& path) {
  Stream* stream = Stream::get();
  if (stream == nullptr) return ENOTCONN;
  const std::string format = extension(path);
  if (path.empty() || format == ".igt") return EINVAL;
  stream->flusher.flush(5 * kSecond);
  Request request;
  request.kind = RequestKind::kExport;
  format.copy(request.extension.data(), request.extension.size());
  const Fd report = ask_recorder(environment_value(kSessionVariable), request);
  const auto content = report ? read_to_end(report.get()) : std::nullopt;
  return content ? replace_file(path, *content, stream->thread_id()) : ENOTCONN;
}

int export_summary(const char* path) {
  int failure = ENOMEM;
  guarded([&] { failure = export_to(path != nullptr ? path : ""); });
  if (failure != 0) errno = failure;
  return failure == 0 ? 0 : -1;
}

}  // namespace
}  // namespace igt

IGT_EXPORT const igt::UserApi igt_user_api_1{igt::begin, igt::end, igt::export_summary};
