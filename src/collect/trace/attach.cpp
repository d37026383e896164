// Entered on a thread that 'igt attach' has borrowed from the program.
#include "collect/trace/attach.h"

#include <memory>

#include "base/bytes.h"
#include "collect/runtime/thread.h"
#include "format/requests.h"

namespace igt {
namespace {

struct Attachment {
  AttachRequest request;

  void run() {
    const std::unique_ptr<Attachment> self(this);
    guarded([&] {
      Stream::attach(std::string(text_in(request.session)), [&](Stream& stream) {
        attach_cuda(stream, std::string(text_in(request.cupti)));
        attach_opencl(stream);
      });
    });
  }
};

}  // namespace
}  // namespace igt

IGT_EXPORT void igt_attach_1(const igt::AttachRequest* request) {
  if (request->version != igt::kProtocolVersion) return;
  const int saved_errno = errno;
  auto* attachment = new (std::nothrow) igt::Attachment{*request};
  if (attachment != nullptr && !igt::start_thread(*attachment)) delete attachment;
  errno = saved_errno;
}
