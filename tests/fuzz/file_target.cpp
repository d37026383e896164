#include "base/bytes.h"
#include "fuzz/read_everything.h"
#include "fuzz/targets.h"
#include "unit/trace_builder.h"

namespace igt::fuzz {
namespace {

// A chunk is taken to reach the next marker, so bytes may come and go anywhere in it.
std::string resealed(std::string_view input) {
  std::string file(bytes_of(make_file_header()));
  uint32_t sequence = 0;
  for (size_t at = input.find(kSyncMarker); at < input.size();) {
    const size_t next = std::min(input.find(kSyncMarker, at + 1), input.size());
    ByteReader chunk(input.substr(at, next - at));
    at = next;
    if (chunk.rest().size() < sizeof(ChunkHeader)) continue;
    auto header = chunk.read<ChunkHeader>();
    header.sequence = sequence++;
    header.recording = 0;
    file += seal_chunk(header, chunk.rest());
  }
  return file;
}

bool run(std::string_view input) {
  const auto variant = static_cast<unsigned>(input.size());
  const std::string sealed = resealed(input);
  if (variant % 4 == 0 && sealed != input) read_everything(input, variant / 4);
  return has_events(read_everything(sealed, variant));
}

void add_run(TraceBuilder& file, uint16_t run) {
  const int64_t start_ns = int64_t{1000} * run;
  const uint32_t blur = file.name("void demo::blur<float, 3>(float*, int)");
  const uint32_t launch = file.name("cudaLaunchKernel");
  const uint32_t error = file.name("cudaErrorInvalidValue");
  const uint32_t step = file.name("训练");
  const uint32_t scope = file.scope(file.scope(0, "epoch"), "训练");
  std::vector<Work> work{kernel_at(start_ns + 20, 30, blur), kernel_at(start_ns + 40, 300, blur),
                         kernel_at(start_ns + 400, 9, file.name("[CUDA memcpy HtoD]"))};
  work[0].correlation = 7;
  work[0].scope = scope;
  work[2].kind = WorkKind::kCopy;
  work[2].bytes = 4096;
  file.add<Run>({{start_ns, 900, run, 4000, 0, 1}}, 0);
  file.add(work, run);
  file.add<Call>(
      {{start_ns + 10, 5, launch, 1, 1, 7, scope, 0, 0, 0, Api::kCuda, Category::kLaunch},
       {start_ns + 16, 2, launch, 1, 1, 8, 0, 0, error, 1, Api::kCuda, Category::kLaunch}},
      run);
  file.add<Range>({{start_ns, 500, run, step, 0, 1, 1, 1, scope, 0}}, run);
  file.add<MemoryEvent>(
      {{start_ns, 64, 256, 1, 1, 1, 0, MemoryAction::kAllocate, MemoryKind::kDevice},
       {start_ns + 9, 64, 256, 1, 1, 1, 0, MemoryAction::kFree, MemoryKind::kDevice}},
      run);
  file.add<FailedLaunch>({{start_ns + 16, {1, 1, 1, 2048, 1, 1, 0}, blur, launch, error, 1, 1, 8}},
                         run);
}

std::vector<std::string> seeds() {
  TraceBuilder file;
  file.add<Fact>({{"command", std::string("demo\0--fast", 11)}, {"option.trace", "gpu,cuda*"}}, 0);
  file.add<ClockPair>({{1000, 990, 1}}, 0);
  file.add<Tally>({{"ring_full", 3, 1}}, 0);
  file.add<Note>({{"A warning"}}, 0);
  add_run(file, 1);
  file.start_segment({{{1500, 0, 9, file.name("open"), 0, 1, 1}}});
  const std::string cut = resealed(file.bytes());
  add_run(file, 2);
  return {cut, resealed(file.finish())};
}

}  // namespace

const Target kFile{run, seeds};

}  // namespace igt::fuzz
