#include "record/dump.h"

#include "base/bytes.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"

namespace igt {
namespace {

constexpr int64_t kLongestDiskWaitNs = 15 * kSecond;

std::string read_when_there(int file, uint64_t offset, size_t count) {
  std::string bytes;
  const auto is_there = [&] {
    bytes = read_at(file, offset, count);
    return bytes.size() == count;
  };
  if (!wait_until(is_there, kLongestDiskWaitNs, 5 * kMillisecond))
    throw Error("the trace that igt saves is not whole");
  return bytes;
}

ChunkHeader header_of(std::string_view chunk) {
  const auto header = parse_chunk_header(chunk.substr(0, sizeof(ChunkHeader)));
  if (!header) throw Error("the trace that igt saves was changed");
  return *header;
}

std::vector<Run> runs_between(const Catalog& catalog, int64_t from_ns, int64_t to_ns) {
  std::vector<Run> runs;
  for (auto [id, run] : catalog.runs()) {
    const int64_t end_ns = run.ended != 0 ? run.start_ns + run.duration_ns : to_ns;
    run.start_ns = std::clamp(from_ns, run.start_ns, end_ns);
    run.duration_ns = end_ns - run.start_ns;
    if (run.ended == 0) run.ended = Run::kEndedUnseen;
    runs.push_back(run);
  }
  return runs;
}

std::vector<Pause> pauses_between(const Catalog& catalog, std::optional<int64_t> open_since_ns,
                                  int64_t from_ns, int64_t to_ns) {
  std::vector<Pause> pauses;
  const auto add = [&](int64_t start_ns, int64_t end_ns) {
    start_ns = std::max(start_ns, from_ns);
    if (end_ns > start_ns) pauses.push_back({start_ns, end_ns - start_ns});
  };
  for (const auto& [start_ns, pause] : catalog.pauses())
    add(start_ns, start_ns + pause.duration_ns);
  if (open_since_ns) add(*open_since_ns, to_ns);
  return pauses;
}

}  // namespace

ChunkSource chunks_in_file(Fd file, uint64_t bytes) {
  return [file = std::make_shared<Fd>(std::move(file)), bytes](const auto& visit) {
    for (uint64_t at = sizeof(FileHeader); at < bytes;) {
      const ChunkHeader header = header_of(read_when_there(file->get(), at, sizeof header));
      visit(read_when_there(file->get(), at, sizeof header + header.payload_bytes));
      at += sizeof header + header.payload_bytes;
    }
  };
}

// A segment of its own closes it, in which later rows replace those of the run that goes on.
Dump::Dump(ChunkSource source, const Catalog& catalog, const DumpEnding& ending)
    : source_(std::move(source)) {
  FileWriter writer(catalog, [&](std::string bytes) {
    if (bytes.size() > sizeof(FileHeader)) closing_.emplace_back().swap(bytes);
    return true;
  });
  const int64_t from_ns = ending.from_ns.value_or(0), time_ns = now_ns();
  std::vector<Range> ranges;
  for (Range range : ending.open_ranges) {
    range.duration_ns = std::max<int64_t>(time_ns - range.start_ns, 0);
    range.flags = Range::kUnclosed;
    ranges.push_back(range);
  }
  writer.write(ranges, static_cast<uint16_t>(catalog.runs().size()));
  writer.write(runs_between(catalog, from_ns, time_ns), 0);
  writer.write(pauses_between(catalog, ending.paused_since_ns, from_ns, time_ns), 0);
  std::vector<Tally> tallies;
  for (const auto& [name, earlier] : ending.tallied) {
    tallies.push_back(catalog.tallies().at(name));
    tallies.back().count -= earlier;
  }
  writer.write(tallies, 0);
  if (!ending.reason.empty())
    writer.write(std::vector{fact_row(fact::kDumpReason, ending.reason)}, 0);
  if (ending.from_ns) writer.write(std::vector{fact_row(fact::kPartialDump, true)}, 0);
  writer.write(std::vector{End{read_clock_ns(CLOCK_PROCESS_CPUTIME_ID), own_peak_memory_bytes()}},
               0);
}

void Dump::write(const std::function<void(std::string_view)>& sink) const {
  sink(bytes_of(make_file_header()));
  const uint32_t recording = header_of(closing_.front()).recording;
  uint32_t sequence = 0;
  const auto pass_on = [&](std::string_view chunk) {
    ChunkHeader header = header_of(chunk);
    header.recording = recording;
    header.sequence = sequence++;
    sink(seal_chunk(header, chunk.substr(sizeof header)));
  };
  source_([&](std::string_view chunk) {
    if (header_of(chunk).kind != Pause::kKind) pass_on(chunk);
  });
  std::for_each(closing_.begin(), closing_.end(), pass_on);
}

void Dump::write_to(Fd file) const {
  write([&](std::string_view bytes) {
    if (!write_all(file.get(), bytes)) throw Error(errno_text());
  });
  if (close(file.release()) != 0) throw Error(errno_text());
}

}  // namespace igt
