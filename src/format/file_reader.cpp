#include "format/file_reader.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include "base/bytes.h"
#include "base/strings.h"

namespace igt {
namespace {

constexpr size_t kSearchBytes = 4096;
constexpr size_t kStretchesKept = 8;

Error foreign_file(std::string_view start) {
  if (starts_with(start, "\x89IGT")) {
    return Error("its bytes were changed by a text-mode transfer", "Copy it again, as binary.");
  }
  return Error("it is not a trace", kTraceKinds);
}

bool holds_a_chunk_header(std::string_view bytes) {
  for (size_t at = bytes.find(kSyncMarker); at != std::string_view::npos;
       at = bytes.find(kSyncMarker, at + 1)) {
    if (parse_chunk_header(bytes.substr(at))) return true;
  }
  return false;
}

void note_unreadable(Damage& damage, uint64_t offset, uint64_t bytes) {
  damage.unreadable_bytes += static_cast<int64_t>(bytes);
  auto& known = damage.stretches;
  if (!known.empty() && known.back().offset + known.back().bytes == offset) {
    known.back().bytes += bytes;
  } else if (known.size() < kStretchesKept) {
    known.push_back({offset, bytes});
  }
}

}  // namespace

FileReader::FileReader(Fd file) : file_(std::move(file)) {
  struct stat info{};
  if (fstat(file_.get(), &info) != 0) throw Error(errno_text());
  if (S_ISDIR(info.st_mode)) throw Error("it is a folder", "Name the .igt files in it.");
  if (!S_ISREG(info.st_mode)) throw Error("it is not a regular file", "Save it to a file first.");
  size_ = static_cast<uint64_t>(info.st_size);
  if (size_ == 0) throw Error("it is empty", "Record it again; check that the disk has room.");
  posix_fadvise(file_.get(), 0, 0, POSIX_FADV_SEQUENTIAL);

  const std::string start = read_at(file_.get(), 0, 1 << 20);
  if (start.size() >= sizeof(FileHeader)) {
    const auto header = ByteReader(start).read<FileHeader>();
    if (bytes_of(header) == bytes_of(make_file_header(header.version))) {
      if (header.version > kFormatVersion) {
        throw Error(fmt::format("it has format version {}, and this igt reads up to {}",
                                header.version, kFormatVersion),
                    "Upgrade igt.");
      }
      first_chunk_ = sizeof header;
      return;
    }
  } else if (starts_with(kFileMagic, std::string_view(start).substr(0, kFileMagic.size()))) {
    throw Error("it is cut off inside its header, so it holds no data", "Copy or record it again.");
  }
  // The header may be the only thing that is damaged.
  if (!holds_a_chunk_header(start)) throw foreign_file(start);
}

uint64_t FileReader::next_marker(uint64_t from) const {
  for (; from < size_; from += kSearchBytes - kSyncMarker.size()) {
    const size_t at = read_at(file_.get(), from, kSearchBytes).find(kSyncMarker);
    if (at != std::string::npos) return std::min(from + at, size_);
  }
  return size_;
}

Damage FileReader::scan(const Visit& visit) const {
  Damage damage;
  std::optional<ChunkHeader> previous;
  uint64_t wasted_bytes = 0;
  for (uint64_t offset = first_chunk_; offset < size_;) {
    const auto header = parse_chunk_header(read_at(file_.get(), offset, sizeof(ChunkHeader)));
    const uint64_t body = offset + sizeof(ChunkHeader);
    const bool fits = header && body + header->payload_bytes <= size_;
    const std::string payload = fits ? read_at(file_.get(), body, header->payload_bytes) : "";
    if (!fits || checksum_of(payload) != header->payload_checksum) {
      // The stated size cannot be trusted to skip by: bytes may have been taken out.
      wasted_bytes += payload.size();
      if (wasted_bytes > 2 * size_ + kChunkByteLimit) throw Error("its chunks overlap each other");
      const uint64_t next = next_marker(offset + 1);
      note_unreadable(damage, offset, next - offset);
      offset = next;
      continue;
    }
    if (previous &&
        (header->recording != previous->recording || header->sequence <= previous->sequence)) {
      ++damage.foreign_chunks;
    } else {
      damage.missing_chunks += header->sequence - (previous ? previous->sequence + 1 : 0);
      previous = header;
      visit({offset, *header}, payload);
    }
    offset = body + payload.size();
  }
  return damage;
}

void FileReader::copy_bytes(const std::function<void(std::string_view)>& sink) const {
  constexpr size_t kPieceBytes = 1 << 20;
  for (uint64_t at = 0; at < size_; at += kPieceBytes) sink(read_at(file_.get(), at, kPieceBytes));
}

std::string FileReader::payload_at(const ChunkLocation& chunk) const {
  std::string payload =
      read_at(file_.get(), chunk.offset + sizeof(ChunkHeader), chunk.header.payload_bytes);
  if (checksum_of(payload) != chunk.header.payload_checksum) {
    throw Error("the file changed while it was being read");
  }
  return payload;
}

}  // namespace igt
