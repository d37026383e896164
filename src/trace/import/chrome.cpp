// The outer shape of a Chrome-format trace: an object with traceEvents, a bare array, or one event
// after another.
#include <fmt/core.h>

#include "base/strings.h"
#include "format/rank.h"
#include "gpu/device/architecture.h"
#include "trace/import/chrome_rows.h"
#include "trace/import/importer.h"
#include "trace/import/json_stream.h"
#include "trace/import/record_loader.h"

namespace igt {
namespace {

struct Properties {
  std::string name;
  int64_t id = -1, multiprocessors = 0, major = 0, minor = 0;
};

class ChromeFile {
 public:
  ChromeFile(Source& source, ImportedTrace& trace)
      : source_(source), json_(source), trace_(trace), rows_(trace) {}

  Trace read() {
    bool whole = false;
    try {
      whole = read_to_end();
    } catch (const JsonStream::Cut&) {
      whole = false;
    }
    if (!has_events_ && (whole || events_ == 0)) throw not_a_trace(whole);
    if (!whole || !source_.damage().empty()) {
      trace_.report_loss(
          "file_cut", 1,
          fmt::format("is cut short{}. The events before byte {} are shown",
                      source_.damage().empty() ? "" : ": " + source_.damage(), json_.offset()));
    }
    if (const auto offset = json_.first_repair()) {
      trace_.warn(
          fmt::format("has a string with an unescaped quote, in the event at byte {}. It is "
                      "read with the quote in it",
                      *offset));
    }
    if (own_) return trace_.finish(ImportedTrace::Links::kGiven);
    rows_.finish();
    describe();
    return trace_.finish(ImportedTrace::Links::kByFile);
  }

 private:
  Error not_a_trace(bool whole) const {
    if (starts_with(schema_, "igt.")) {
      return Error("it is a report that igt wrote, and not a trace",
                   "Give the .igt file that 'igt prof' saved. 'igt view' shows any JSON report.");
    }
    if (!whole) return Error("it is cut short before its first event", "Copy or write it again.");
    return Error(
        "it is JSON, and has no traceEvents",
        "Give a trace in Chrome's format, as torch.profiler's export_chrome_trace writes.");
  }

  bool read_to_end() {
    if (json_.peek() == '[') {
      if (!read_events()) return false;
    } else if (starts_with_an_event()) {
      while (json_.peek() == '{') {
        read_event();
        json_.take(',');
      }
    } else {
      json_.take('{');
      while (!json_.take('}')) {
        if (!read_member()) return false;
        json_.take(',');
      }
    }
    if (json_.peek() != 0 && has_events_) {
      trace_.report_loss("unread_text", 1,
                         fmt::format("goes on after its end, at byte {}. To add traces up, give "
                                     "them as separate files",
                                     json_.offset()));
    }
    return true;
  }

  bool starts_with_an_event() const {
    const std::string_view start = source_.start();
    const std::string_view first = start.substr(0, start.find('['));
    return contains(first, "\"ph\"") && !contains(first, "\"traceEvents\"");
  }

  void read_event() {
    json_.read([&](JsonScanner& json) { event_.parse(json); });
    if (!event_.phase) return;
    has_events_ = true;
    if (events_++ == 0 && event_.name.raw == kExportMark) own_.emplace(trace_);
    own_ ? load_record() : rows_.add(event_);
  }

  void load_record() {
    if (event_.phase.raw != "M") own_->set("name", event_.name.text());
    event_.for_each_argument([&](std::string_view key, const JsonToken& token) {
      own_->set(key, token.is_string ? token.text() : std::string(token.raw));
    });
    own_->end_record();
  }

  // The format lets the last bracket be missing, but then so may events be.
  bool read_events() {
    json_.take('[');
    has_events_ |= json_.peek() == ']';
    while (!json_.take(']')) {
      if (json_.peek() == 0) return false;
      if (!json_.take(',')) read_event();
    }
    return true;
  }

  bool read_member() {
    std::string key;
    json_.read([&](JsonScanner& json) { key = json.key(); });
    if (key == "traceEvents" && json_.peek() == '[') return read_events();
    if (key == "rocprofiler-sdk-tool") {
      throw Error("it is the JSON of AMD's rocprofv3, which igt does not read",
                  "For a PyTorch program, give the trace of torch.profiler.");
    }
    if (key == "deviceProperties") {
      json_.read([&](JsonScanner& json) { read_properties(json); });
    } else if (key == "distributedInfo") {
      json_.read([&](JsonScanner& json) {
        json.members([&](std::string_view name) {
          const JsonToken value = json.value();
          if (name == "rank") rank_ = value.integer();
          if (name == "world_size") ranks_ = value.integer().value_or(0);
        });
      });
    } else if (key == "schema" || key == "host_name") {
      json_.read(
          [&](JsonScanner& json) { (key == "schema" ? schema_ : host_) = json.value().text(); });
    } else {
      json_.skip_value();
    }
    return true;
  }

  void read_properties(JsonScanner& json) {
    properties_.clear();
    json.elements([&] {
      Properties each;
      json.members([&](std::string_view key) {
        const JsonToken value = json.value();
        const int64_t number = value.integer().value_or(0);
        if (key == "name") each.name = value.text();
        if (key == "id") each.id = number;
        if (key == "numSms") each.multiprocessors = number;
        if (key == "computeMajor") each.major = number % 100;
        if (key == "computeMinor") each.minor = number % 10;
      });
      if (properties_.size() < kLastDeviceId) properties_[each.id] = each;
    });
  }

  void describe() {
    for (const auto& [number, device] : rows_.devices()) {
      device->api = rows_.api();
      const Properties known = number >= 0 ? properties_[number] : Properties();
      if (!known.name.empty()) device->name = fmt::format("{} ({})", known.name, device->name);
      if (rank_) device->name += fmt::format(", rank {}", *rank_);
      if (device->api == Api::kCuda)
        device->capability = static_cast<uint32_t>(known.major * 10 + known.minor);
      // The trace states only some of the limits, and they all follow from the capability.
      if (const Architecture* architecture = find_architecture(device->capability))
        device->limits = architecture->limits;
      device->limits.multiprocessors = static_cast<uint32_t>(known.multiprocessors);
    }
    if (rank_ && *rank_ >= 0 && *rank_ < ranks_ && ranks_ <= Rank::kMostRanks) {
      for (Process& process : trace_.processes()) {
        process.rank = static_cast<uint32_t>(*rank_);
        process.ranks = static_cast<uint32_t>(ranks_);
      }
      for (const auto& [number, device] : rows_.devices()) {
        device->rank = static_cast<uint32_t>(*rank_);
        device->ranks = static_cast<uint32_t>(ranks_);
      }
    }
    trace_.recording().state(fact::kSource,
                             rank_ || rows_.is_from_pytorch() ? "pytorch" : "chrome");
    if (!host_.empty()) trace_.recording().state(fact::kHost, host_);
  }

  Source& source_;
  JsonStream json_;
  ImportedTrace& trace_;
  ChromeRows rows_;
  std::optional<RecordLoader> own_;  // where igt export wrote it
  ChromeEvent event_;
  std::map<int64_t, Properties> properties_;
  std::optional<int64_t> rank_;
  std::string schema_, host_;
  int64_t events_ = 0, ranks_ = 0;
  bool has_events_ = false;
};

Trace import_chrome(Source& source, ImportedTrace& trace) {
  return ChromeFile(source, trace).read();
}

bool is_json(std::string_view start) {
  const std::string_view text = start_of_text(start);
  if (text.empty() || (text[0] != '{' && text[0] != '[')) return false;
  const std::string_view rest = trim(text.substr(1));  // [[launch]] is TOML
  return text[0] == '{' || rest.empty() || rest[0] == '{' || rest[0] == ']';
}

}  // namespace

extern const Importer kChromeImporter{is_json, import_chrome};

}  // namespace igt
