// The recorder's tables: launches, devices and names.
#include <map>

#include "base/clock.h"
#include "base/demangle.h"
#include "model/device_registry.h"
#include "model/linker.h"
#include "unit/recording_fixture.h"
#include "unit/trace_builder.h"

namespace igt {
namespace {

// The scope tells which call a claim found.
Call launch_of(uint32_t correlation, uint8_t flags = Call::kExpectsWork) {
  Call call;
  call.correlation = correlation;
  call.scope = ~correlation;
  call.flags = flags;
  return call;
}

const Linker::Launch* claim(Linker& linker, uint32_t correlation) {
  Work work;
  work.correlation = correlation;
  return linker.link(work);
}

bool claims(Linker& linker, uint32_t correlation) {
  const Linker::Launch* launch = claim(linker, correlation);
  return launch != nullptr && launch->scope == ~correlation;
}

TEST(Linker, work_finds_its_call_in_any_order_even_where_ids_share_their_low_bits) {
  for_all([] {
    Linker linker;
    std::map<uint32_t, bool> claimed;
    int64_t owed = 0;
    for (size_t steps = any_index(60); steps > 0; --steps) {
      const auto id = static_cast<uint32_t>(any_index(8) << 29 | (1 + any_index(3)));
      if (claimed.count(id) == 0) {
        HOLDS(claim(linker, id) == nullptr);
        linker.add(launch_of(id));
        claimed[id] = false;
        ++owed;
      } else if (!std::exchange(claimed[id], true)) {
        HOLDS(claims(linker, id));
        --owed;
      }
      HOLDS(linker.missing() == owed);
    }
  });
}

TEST(Linker, a_slow_kernel_and_a_graph_outlast_a_million_later_launches) {
  Linker linker;
  linker.add(launch_of(1));
  linker.add(launch_of(2, Call::kManyWorks));
  EXPECT_TRUE(claims(linker, 2));
  for (uint32_t id = 3; id < 1'000'000; ++id) {
    linker.add(launch_of(id));
    claim(linker, id);
  }
  EXPECT_EQ(claim(linker, 3), nullptr);  // done with, so forgotten
  EXPECT_EQ(linker.missing(), 1);
  EXPECT_TRUE(claims(linker, 1));
  EXPECT_TRUE(claims(linker, 2));
  EXPECT_TRUE(claims(linker, 2));
  EXPECT_EQ(linker.missing(), 0);
}

TEST(Linker, correlation_zero_links_nothing) {
  Linker linker;
  linker.add(launch_of(5, 0));
  linker.add(launch_of(0));
  EXPECT_EQ(claim(linker, 0), nullptr);
  EXPECT_EQ(linker.missing(), 0);
}

class Devices : public RecordingFixture {
 protected:
  DeviceRegistry registry{recording};
};

TEST_F(Devices, one_card_has_one_id_however_processes_number_it) {
  const uint32_t first = registry.id_of({0, 0, Api::kCuda, {0xab, 1}}, "H100");
  EXPECT_EQ(registry.id_of({3, 3, Api::kCuda, {0xab, 1}}, "H100"), first);
  EXPECT_NE(registry.id_of({0, 0, Api::kCuda, {0xab, 2}}, "H100"), first);
  EXPECT_NE(registry.id_of({0, 0, Api::kOpenCl, {0xab, 1}}, "H100"), first);
  EXPECT_EQ(recording.catalog().devices().at(first).uuid, "ab010000-0000-0000-0000-000000000000");
}

TEST_F(Devices, like_devices_without_a_uuid_are_told_apart_by_their_order) {
  const uint32_t first = registry.id_of({0, 0, Api::kOpenCl, {}}, "cpu");
  EXPECT_EQ(registry.id_of({5, 0, Api::kOpenCl, {}}, "cpu"), first);
  EXPECT_NE(registry.id_of({0, 1, Api::kOpenCl, {}}, "cpu"), first);
}

TEST_F(Devices, a_process_with_another_clock_for_the_device_gets_another_id) {
  const uint32_t id = registry.id_of({0, 0, Api::kOpenCl, {}}, "cpu");
  EXPECT_EQ(registry.add_clock_pair(id, {100 * kSecond, 40 * kSecond, 0}), id);
  EXPECT_EQ(registry.add_clock_pair(id, {200 * kSecond, 140 * kSecond + kMillisecond, 0}), id);
  const uint32_t other = registry.add_clock_pair(id, {200 * kSecond, kSecond, 0});
  EXPECT_NE(other, id);
  EXPECT_EQ(recording.catalog().devices().at(other).name, "cpu");
}

TEST(Demangle, gives_what_the_source_said) {
  EXPECT_EQ(demangle("_ZN4demo4blurIfLi3EEEvPT_i"), "void demo::blur<float, 3>(float*, int)");
}

TEST(Demangle, leaves_other_names_alone) {
  for (const char* name : {"", "f", "triton_poi_fused_add_0", "_Z", "_Z99short", "_ZN\xff"}) {
    EXPECT_EQ(demangle(name), std::nullopt) << name;
  }
}

TEST(Demangle, handles_a_symbol_of_ten_thousand_characters) {
  const std::string type(96, 'T');
  std::string symbol = "_Z4gemmI";
  for (int i = 0; i < 100; ++i) symbol += "96" + type;
  EXPECT_EQ(demangle(symbol + "Evv"),
            "void gemm<" + join(std::vector<std::string>(100, type), ", ") + ">()");
}

TEST(Demangle, gives_up_on_endless_nesting) {
  EXPECT_EQ(demangle("_Z1f" + std::string(15'000, 'P') + "i"), std::nullopt);
  EXPECT_EQ(demangle("_Z1f" + std::string(1'000'000, 'P') + "i"), std::nullopt);
}

TEST(Demangle, gives_up_on_a_symbol_that_doubles_at_each_step) {
  const auto symbol_of = [](std::string_view steps) {
    std::string symbol = "_Z1f1AIiiE";
    for (const char previous : steps)
      symbol += std::string("S_IS") + previous + "_S" + previous + "_E";
    return symbol;
  };
  EXPECT_EQ(demangle(symbol_of("0")), "f(A<int, int>, A<A<int, int>, A<int, int> >)");
  EXPECT_EQ(demangle(symbol_of("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ")), std::nullopt);
}

using Names = RecordingFixture;

TEST_F(Names, a_symbol_is_demangled_once_and_a_label_never) {
  const uint32_t id = recording.name_id(Recording::NameKind::kSymbol, "_Z4blurv");
  EXPECT_EQ(recording.name_id(Recording::NameKind::kSymbol, "_Z4blurv"), id);
  EXPECT_EQ(name_of(id), "blur()");
  EXPECT_EQ(name_of(recording.name_id(Recording::NameKind::kLabel, "_Z4blurv")), "_Z4blurv");
}

TEST_F(Names, a_flood_of_labels_becomes_other_and_leaves_room_for_kernels) {
  const auto label = [&](int number) {
    return recording.name_id(Recording::NameKind::kLabel,
                             std::to_string(number) + std::string(50'000, 'x'));
  };
  for (int i = 0; i < 400; ++i) label(i);
  EXPECT_EQ(label(400), kOtherName);
  EXPECT_NE(label(0), kOtherName);
  EXPECT_GT(recording.counted(LossStat::kNamesOverCap), 0);
  EXPECT_EQ(name_of(recording.name_id(Recording::NameKind::kSymbol, "blur")), "blur");
}

TEST_F(Names, the_most_that_a_recording_holds_reads_back_however_well_it_compresses) {
  std::string file;
  recording.save_to([&](const std::string& piece) {
    file += piece;
    return true;
  });
  recording.begin_run(1);
  recording.state(fact::kCommand, {std::string(3 << 20, 'c')});
  int64_t kernels = 0;
  for (; recording.counted(LossStat::kNamesOverCap) < 1000; ++kernels) {
    const auto kind = static_cast<Recording::NameKind>(kernels % 2);
    recording.add(kernel_at(
        kernels, 1, recording.name_id(kind, std::to_string(kernels) + std::string(50'000, 'x'))));
  }
  recording.flush();
  recording.add(End{});
  recording.flush();
  Trace trace = trace_of(file);
  const Summary summary = summarize(trace, {});
  EXPECT_TRUE(summary.complete());
  EXPECT_EQ(kernel(summary, "(other)").calls(), 1000);
  EXPECT_EQ(static_cast<int64_t>(summary.work.size()), kernels - 1000 + 1);
  EXPECT_TRUE(trace.catalog().fact(fact::kCommand) == recording.catalog().fact(fact::kCommand));
}

}  // namespace
}  // namespace igt
