#include "trace/import/import.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/process.h"
#include "base/strings.h"
#include "trace/import/importer.h"

namespace igt {
namespace {

constexpr std::string_view kSqliteMagic = "SQLite format 3";

const Importer* importer_for(std::string_view start) {
  for (const Importer* each : all_importers()) {
    if (each->recognises != nullptr && each->recognises(start)) return each;
  }
  return nullptr;
}

// For a file that holds a trace in a form that igt cannot read.
std::optional<Error> how_to_convert(std::string_view start, const std::string& path) {
  const std::string quoted = shell_join({path}), suffix = extension(path);
  if (starts_with(start, "NVIDIA Tegra Profiler Report") || starts_with(start, "NVIDIA Nsight") ||
      suffix == ".nsys-rep" || suffix == ".qdrep" || suffix == ".qdstrm") {
    return Error("it is in Nsight Systems' closed format",
                 "Convert it with: nsys export --type sqlite " + quoted);
  }
  if (starts_with(start, std::string_view("NVR\0", 4))) {
    return Error("it is a report of Nsight Compute, which holds no timeline", kTraceKinds);
  }
  if (starts_with(start_of_text(start), "<?xml") &&
      (contains(start, "ession") || suffix == ".nvvp")) {
    return Error(
        "it is a session of Visual Profiler, which only points to the data",
        "Give the database that it names, or record one with: nvprof -o run.nvprof PROGRAM");
  }
  const std::string_view head = start.substr(0, 64);
  if (starts_with(start, "\n") &&
      (contains(head, "/host:") || contains(head, "/device:") || ends_with(path, ".xplane.pb"))) {
    return Error("it is an XPlane profile of JAX or TensorFlow, which igt does not read",
                 "Give the .trace.json.gz file that was written beside it.");
  }
  if (is_utf16(start)) {
    return Error("it is text in UTF-16", "Convert it with: iconv -f UTF-16 -t UTF-8 " + quoted);
  }
  for (const auto& [magic, tool] :
       {std::pair("\x28\xB5\x2F\xFD", "unzstd"), std::pair("PK\3\4", "unzip"),
        std::pair("\xFD"
                  "7zXZ",
                  "unxz"),
        std::pair("BZh", "bunzip2")}) {
    if (starts_with(start, magic)) {
      return Error("it is compressed, and not with gzip",
                   "Unpack it with: " + (tool + (" " + quoted)));
    }
  }
  return std::nullopt;
}

Trace read_database(Database& database, const std::string& path) {
  ImportedTrace trace(path);
  struct stat log{};
  if (stat((path + "-wal").c_str(), &log) == 0 && log.st_size > 0) {
    trace.report_loss("unread_log", 1,
                      "has a -wal file beside it, whose rows are left out. Opening it once with "
                      "sqlite3 takes them in");
  }
  for (const Importer* each : all_importers()) {
    auto result =
        each->read_database != nullptr ? each->read_database(database, trace) : std::nullopt;
    if (result) return std::move(*result);
  }
  if (database.has("rocpd_op") || database.has("rocpd_metadata"))
    throw Error("it is a rocpd database of AMD's profilers, which igt does not read", kTraceKinds);
  throw Error("it is a database, and not one of nvprof or nsys", kTraceKinds);
}

uint64_t unpack(Source& source, int fd) {
  std::string piece(1 << 20, '\0');
  uint64_t size = 0;
  while (const size_t count = source.read(piece.data(), piece.size())) {
    write_scratch(fd, std::string_view(piece).substr(0, count));
    size += count;
  }
  return size;
}

Trace read_any(Fd file, const std::string& path, const OnProgress& on_progress) {
  struct stat info{};
  if (fstat(file.get(), &info) != 0 || !S_ISREG(info.st_mode)) return {std::move(file), path};
  const auto size = static_cast<uint64_t>(info.st_size);
  Source source(file.get(), size, on_progress);
  const std::string_view start = source.start();
  if (starts_with(start, kSqliteMagic)) {
    if (!source.is_compressed()) {
      Database database(path, size, on_progress);
      return read_database(database, path);
    }
    NamedScratchFile unpacked;
    Database database(unpacked.path(), unpack(source, unpacked.get()), {});
    unpacked.remove_name();
    return read_database(database, path);
  }
  if (const Importer* importer = importer_for(start)) {
    ImportedTrace trace(path);
    return importer->read(source, trace);
  }
  if (!starts_with(start, kFileMagic)) {
    if (auto error = how_to_convert(start, path)) throw Error(*error);
  }
  if (!source.is_compressed()) return {std::move(file), path};
  if (!starts_with(start, kFileMagic)) {
    if (!source.damage().empty()) throw Error(source.damage(), "Copy it again.");
    throw Error("what it holds under its gzip is not a trace", kTraceKinds);
  }
  Fd unpacked = scratch_file();
  unpack(source, unpacked.get());
  return {std::move(unpacked), path};
}

}  // namespace

Trace open_trace(const std::string& path, const OnProgress& on_progress) {
  try {
    Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));  // a FIFO must not block
    if (!file) throw Error(errno_text(), kTraceKinds);
    return read_any(std::move(file), path, on_progress);
  } catch (const Error& error) {
    throw Error("cannot read '" + path + "': " + error.what(), error.fix());
  }
}

bool looks_like_a_trace(std::string_view start) {
  return starts_with(start, kFileMagic) || starts_with(start, kSqliteMagic) ||
         starts_with(start, "\x1f\x8b") || importer_for(start) != nullptr;
}

}  // namespace igt
