#include "unit/trace_builder.h"

#include <sys/mman.h>

#include <utility>

#include "base/bytes.h"

namespace igt {

Fd file_holding(std::string_view bytes) {
  Fd file(memfd_create("trace", MFD_CLOEXEC));
  if (!file || !write_all(file.get(), bytes))
    throw std::system_error(errno, std::system_category());
  return file;
}

Trace trace_of(std::string_view bytes) { return {file_holding(bytes), "test.igt"}; }

std::vector<ChunkLocation> chunks_of(std::string_view bytes) {
  std::vector<ChunkLocation> chunks;
  size_t offset = sizeof(FileHeader);
  while (const auto header = parse_chunk_header(bytes.substr(std::min(offset, bytes.size())))) {
    chunks.push_back({offset, *header});
    offset += sizeof(ChunkHeader) + header->payload_bytes;
  }
  return chunks;
}

Work kernel_at(int64_t start_ns, int64_t duration_ns, uint32_t name) {
  Work work;
  work.start_ns = start_ns;
  work.duration_ns = duration_ns;
  work.name = name;
  work.process = 1;
  work.device = work.stream = 1;
  work.api = Api::kCuda;
  return work;
}

TraceBuilder::TraceBuilder()
    : writer_(catalog_, [this](const std::string& piece) {
        bytes_ += piece;
        return true;
      }) {
  catalog_.add(Process{1, 4000, 1, Ending::kClean, "train.py"});
  catalog_.add(Device{1, Api::kCuda, "Test GPU", ""});
}

uint32_t TraceBuilder::name(const std::string& text) {
  catalog_.add(Name{++last_name_, text, ""});
  return last_name_;
}

uint32_t TraceBuilder::scope(uint32_t parent, const std::string& range) {
  catalog_.add(Scope{++last_scope_, parent, name(range), 0});
  return last_scope_;
}

const std::string& TraceBuilder::finish() {
  if (!std::exchange(finished_, true)) add<End>({End{}}, 0);
  return bytes_;
}

Summary TraceBuilder::summary(const SummaryOptions& options) {
  Trace trace = trace_of(finish());
  return summarize(trace, options);
}

RawFile::RawFile() : bytes_(bytes_of(make_file_header())) {}

void RawFile::add(const Rows& rows, uint16_t run) {
  ChunkHeader header{};
  header.run = run;
  header.sequence = sequence_++;
  bytes_ += encoder_.encode(rows, header);
}

void RawFile::add_payload(uint16_t kind, uint32_t rows, std::string_view payload, uint16_t run) {
  ChunkHeader header{};
  header.kind = kind;
  header.rows = rows;
  header.run = run;
  header.sequence = sequence_++;
  bytes_ += seal_chunk(header, payload);
}

}  // namespace igt
