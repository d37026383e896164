// Sends what the collector does for a kernel in a sampling window, in which 1 byte is read a ns.
// With an argument, the samples never come.
#include "base/bytes.h"
#include "base/clock.h"
#include "collect/runtime/stream.h"
#include "format/counter_messages.h"
#include "gpu/metrics/formula.h"

int main(int count, char** /*words*/) {
  using namespace igt;
  constexpr int64_t kSampleNs = 20'000, kSamples = 10;
  Stream* stream = Stream::get();
  if (stream == nullptr) return 1;
  RingWriter& ring = stream->ring;
  ring.write(Message::kDevice, DeviceMessage{1, 0, Api::kCuda, {}, {}}, "GPU");
  ring.write(Message::kRecipe, RecipeMessage{},
             to_text(Recipe{"bytes", "B", Formula("read"), Formula("launches")}));
  ring.write(Message::kPlan, PlanMessage{1, 1, 1, Mode::kPoll});

  Call call;
  call.start_ns = now_ns();
  call.duration_ns = call.thread = call.correlation = 1;
  call.name = stream->name_id("cudaLaunchKernel");
  call.api = Api::kCuda;
  call.category = Category::kLaunch;
  call.flags = Call::kListed | Call::kKeepWork | Call::kExpectsWork;
  ring.write(Message::kCall, call);

  Work work;
  work.start_ns = call.start_ns + kSampleNs;
  work.duration_ns = kSamples * kSampleNs;
  work.name = stream->name_id("blur");
  work.device = work.correlation = 1;
  work.api = Api::kCuda;
  work.kind = WorkKind::kKernel;
  work.shape = {8, 1, 1, 256, 1, 1, 0};
  sleep_ns(2 * work.duration_ns);
  for (int64_t i = 0; i < kSamples && count == 1; ++i) {
    ring.write(Message::kSample, SampleMessage{work.start_ns + i * kSampleNs, kSampleNs, 1, 1},
               bytes_of(static_cast<double>(kSampleNs)));
  }
  ring.write(Message::kWork, work);
}
