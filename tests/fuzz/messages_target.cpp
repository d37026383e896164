#include "base/clock.h"
#include "format/collect_settings.h"
#include "format/counter_messages.h"
#include "fuzz/choices.h"
#include "fuzz/read_everything.h"
#include "fuzz/targets.h"
#include "record/decode/stream_decoder.h"

namespace igt::fuzz {
namespace {

constexpr int64_t kStartNs = kSecond;  // so early that small numbers are plausible times

template <class Row>
std::string row_message(Choices& choices) {
  Row row{};
  choices.fill(row);
  if constexpr (std::is_same_v<Row, Call>) row.flags = choices.byte();
  return std::string(bytes_of(row));
}

template <class Body>
std::string text_message(const Body& body, Choices& choices) {
  return std::string(bytes_of(body)) + choices.text();
}

std::string message_of(Message type, Mode mode, Choices& choices) {
  const auto id = [&] { return static_cast<uint32_t>(choices.number()); };
  const auto time = [&] { return static_cast<int64_t>(choices.number()); };
  const auto with_two_values = [&](const auto& body) {
    return std::string(bytes_of(body)).append(bytes_of(std::array{choices.real(), choices.real()}));
  };
  switch (type) {
    case Message::kFunction:
      return std::string(bytes_of(FunctionMessage{id(), id(), id(), id(), id()}));
    case Message::kUnfinished:
    case Message::kWork: return row_message<Work>(choices);
    case Message::kCall: return row_message<Call>(choices);
    case Message::kMemoryEvent: return row_message<MemoryEvent>(choices);
    case Message::kFailedLaunch: return row_message<FailedLaunch>(choices);
    case Message::kClockPair: return row_message<ClockPair>(choices);
    case Message::kDevice:
      return text_message(DeviceMessage{id(), id(), static_cast<Api>(id()), {choices.byte()}},
                          choices);
    case Message::kRange:
      return text_message(RangeMessage{static_cast<int64_t>(choices.number()), id() % 3, id(),
                                       static_cast<uint16_t>(id() % 2),
                                       static_cast<RangeAction>(id()), choices.byte()},
                          choices);
    case Message::kStall: return row_message<Stall>(choices).append(bytes_of(uint64_t{id() % 3}));
    case Message::kMemoryError: return row_message<MemoryError>(choices) + choices.text();
    case Message::kRecipe:
      return std::string(bytes_of(RecipeMessage{})) +
             (choices.byte() < 240 ? "l2_hit_rate\t%\t100*a\ta + b" : choices.text());
    case Message::kPlan: return std::string(bytes_of(PlanMessage{id() % 2, id() % 2, id(), mode}));
    case Message::kAbsence: return text_message(AbsenceMessage{id(), choices.byte()}, choices);
    case Message::kSample:
      return with_two_values(SampleMessage{time(), time(), id() % 2, choices.byte()});
    case Message::kMeasurement:
      return with_two_values(MeasurementMessage{time(), time(), choices.real(), choices.real(),
                                                id() % 2, id(), choices.byte()});
    default: return text_message(id(), choices);
  }
}

bool run(std::string_view input) {
  Choices choices(input);
  const unsigned variant = choices.byte();
  std::string file;
  Recording recording;
  recording.save_to([&](const std::string& piece) {
    file += piece;
    return true;
  });
  recording.begin_run(1);
  DeviceRegistry devices(recording);
  const Mode mode = variant % 2 == 0 ? Mode::kPoll : Mode::kInject;
  CounterHub counters(recording, {mode, false, true, false, std::nullopt});
  recording.state(fact::kCountersAsked, "poll");
  FrameIds frames(recording);
  KernelBuilds builds(recording);
  if (variant % 4 == 3) recording.state(fact::kMemoryCheck, true);
  std::array<StreamDecoder, 2> decoders{
      StreamDecoder(recording, devices, counters, frames, builds, 1, kStartNs),
      StreamDecoder(recording, devices, counters, frames, builds, 2, kStartNs)};
  for (int64_t time_ns = kStartNs; !choices.done();) {
    const uint8_t choice = choices.byte();
    StreamDecoder& decoder = decoders[choice % 2];
    const auto type = static_cast<Message>(choice / 2 % (static_cast<int>(Message::kActivity) + 1));
    if (choice < 224) {
      decoder.on_message(type, message_of(type, mode, choices));
    } else if (choice < 250) {
      decoder.on_message(type, choices.bytes(choices.byte()));
    } else {
      decoder.set_time(time_ns += 200 * kMillisecond);
      decoder.retry_waiting_work(false);
      counters.advance(time_ns, choice == 255);
      recording.flush();
    }
  }
  for (StreamDecoder& decoder : decoders) decoder.finish(0);
  counters.finish();
  recording.flush();

  const auto summary = read_everything(file, variant);
  require(summary && summary->tallies.count("bad_chunks") == 0 &&
              summary->tallies.count("unreadable_bytes") == 0,
          "the reader accepts all that the recorder writes");
  return has_events(summary);
}

}  // namespace

const Target kMessages{run, random_recipes};

}  // namespace igt::fuzz
