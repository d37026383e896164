#include "gpu/ptx/guards.h"

#include <fmt/core.h>

#include <cstddef>
#include <cstring>
#include <set>

#include "gpu/ptx/emitter.h"
#include "gpu/ptx/hoisting.h"

namespace igt::ptx {
namespace {

constexpr size_t kCaches = 4;  // of looked-up bounds, in each function

// A check, with the values that it reads as they are where it is made.
struct Ready {
  const Check* check;
  size_t statement;
  Address address;
  std::string root, count;
  std::vector<std::string> conditions;  // that must all hold for it to touch anything

  bool is_narrow() const {
    return check->access.space == Space::kShared || check->access.space == Space::kLocal;
  }
  bool is_masked() const {
    return check->access.is_in_cluster || check->test.kind == Test::kSharedWindow;
  }
};

struct Limits {
  std::string low, high;
};

class GuardWriter : Emitter {
 public:
  GuardWriter(const Program& program, Function& function,
              const std::vector<std::vector<Check>>& checks)
      : Emitter(program, function, hot_, "guard"),
        body_(std::move(function.body)),
        checks_(checks) {}

  void write() {
    size_t copied = 0;
    for (const Region& region : find_regions(body_, inputs())) {
      copy(std::exchange(copied, region.end), region.begin);
      region.is_testable_ahead ? test_ahead(region) : test_behind(region);
    }
    copy(copied, body_.size());
    if (hot_.empty() || !is_branch(hot_.back()) || !hot_.back().guard.empty())
      add("{};", function_.directives.find(".noreturn") != std::string::npos ? "exit" : "ret");
    out_ = &function_.body;
    out_->clear();
    write_start();
    for (Statements* part : {&hot_, &cold_})
      std::move(part->begin(), part->end(), std::back_inserter(*out_));
  }

 private:
  void copy(size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) hot_.push_back(body_[i]);
  }

  std::vector<std::vector<std::string>> inputs() const {
    std::vector<std::vector<std::string>> all(body_.size());
    for (size_t i = 0; i < body_.size(); ++i) {
      for (const Check& check : checks_[i]) {
        for (const std::string& operand : {check.access.address.base, check.root.name,
                                           check.access.count, check.access.unless, body_[i].guard})
          for_each_name(operand, [&](std::string_view name) { all[i].emplace_back(name); });
        if (all[i].empty()) all[i].push_back(check.access.address.base);
      }
    }
    return all;
  }

  void write_start() {
    function_.declarations += fmt::format(
        ".local .align 8 .b8 igt_request[{}];\n.reg .pred %igt_stale;\n", kRequestBytes);
    if (function_.is_kernel()) {
      const std::string graph = field_of_arguments(".b64", offsetof(CheckArguments, graph));
      const std::string is_node = made(".pred", "setp.ne.u64", graph, 0);
      add("@{0} ld.global.nc.b32 {1}, [{2}+{3}]; setp.ne.u32 %igt_stale, {1}, 0;", is_node,
          made(".b32", "mov.b32", 0), graph, offsetof(GraphState, is_stale));
    } else {
      for (const char* each : {".param .b64 igt_arguments_at", ".param .b64 igt_callers"})
        function_.added_parameters.emplace_back(each);
    }
    for (const Limits& cache : caches_) add("mov.b64 {}, 1; mov.b64 {}, 0;", cache.low, cache.high);
  }

  std::string address_of(const std::string& operand, const Ready& ready) {
    return Emitter::address_of(operand, ready.is_narrow());
  }

  std::string masked(const std::string& address, const Ready& ready) {
    return ready.is_masked() ? integer(true, "and.b", address, kOffsetInBlock) : address;
  }

  // `current` gives an operand's value, as a base and an offset.
  template <class Current>
  Ready make_ready(const Check& check, size_t statement, Current current) {
    const auto whole = [&](const std::string& operand) {
      const bool is_negated = operand[0] == '!';
      return (is_negated ? "!" : "") + current(operand.substr(is_negated ? 1 : 0), false).base;
    };
    const Access& access = check.access;
    Ready ready{&check, statement, current(access.address.base, true), {}, {}, {}};
    ready.address.offset += access.address.offset;
    if (check.test.kind == Test::kDynamic) ready.root = whole(check.root.name);
    if (!access.count.empty()) ready.count = whole(access.count);
    if (!body_[statement].guard.empty()) ready.conditions.push_back(whole(body_[statement].guard));
    if (!access.unless.empty()) ready.conditions.push_back("!" + whole(access.unless));
    return ready;
  }

  std::string condition_of(const Ready& ready) {
    return Emitter::condition_of(ready.check->access, ready.conditions, ready.count);
  }

  static std::string field(size_t offset) { return fmt::format("[igt_request+{}]", offset); }

  void store_test(const Test& test) {
    store_in_request(offsetof(Request, test), constant_of(test));
  }

  // Bounds that were looked up are kept while the root stays inside them.
  Limits looked_up(const Ready& ready, const std::string& base) {
    const size_t place =
        families_.try_emplace(ready.check->root.family, families_.size()).first->second;
    if (place % kCaches == caches_.size())
      caches_.push_back({function_.registers.make(".b64"), function_.registers.make(".b64")});
    const Limits& cache = caches_[place % kCaches];
    if (std::exchange(cached_roots_[place % kCaches], ready.root) == ready.root) return cache;
    const std::string root = address_of(ready.root, ready), miss = label(), back = label();
    const auto is_outside = [&] {
      return made(".pred", "setp.gt.or.s64", root, cache.high,
                  made(".pred", "setp.lt.s64", root, cache.low));
    };
    add("@{} bra {}; {}:", is_outside(), miss, back);
    Statements* const here = std::exchange(out_, &look_ups_);
    add("{}:", miss);
    const std::string found = field_of_arguments(".b64", offsetof(CheckArguments, found));
    for (uint32_t level = FoundBounds::kLevels; level-- > 0;) {
      const std::string part = integer(
          false, "shr.u", root, FoundBounds::kFinestShift + level * FoundBounds::kShiftOfLevel);
      const std::string slot =
          integer(true, "and.b", made(".b32", "cvt.u32.u64", part), FoundBounds::kSlots - 1);
      add("ld.global.v2.b64 {{{}, {}}}, [{}+{}];", cache.low, cache.high,
          made(".b64", "mad.wide.u32", slot, sizeof(Bounds), found),
          level * sizeof FoundBounds::slots[0]);
      add("@!{} bra {};", is_outside(), back);
    }
    store_context();
    store_test(ready.check->test);
    store_in_request(offsetof(Request, root), root);
    store_in_request(offsetof(Request, address),
                     integer(false, "add.s", base, ready.address.offset));
    call_with_request("igt_find_bounds");
    add("ld.local.b64 {}, {}; ld.local.b64 {}, {};", cache.low, field(offsetof(Request, low)),
        cache.high, field(offsetof(Request, high)));
    add("bra {};", back);
    out_ = here;
    return cache;
  }

  Limits limits_of(const Ready& ready, const std::string& base) {
    const Check& check = *ready.check;
    if (check.test.kind == Test::kDynamic) return looked_up(ready, base);
    if (check.test.kind == Test::kSharedWindow) {
      const std::string end = field_of_arguments(".b32", offsetof(CheckArguments, shared_end));
      return {"0", integer(true, "add.u", end, made(".b32", "mov.u32", "%dynamic_smem_size"))};
    }
    if (check.test.kind == Test::kArgument) {
      const size_t at = sizeof(CheckArguments) + check.test.origin * sizeof(Bounds);
      return {field_of_arguments(".b64", at), field_of_arguments(".b64", at + sizeof(int64_t))};
    }
    const std::string low = masked(address_of(check.symbol, ready), ready);
    return {low,
            integer(ready.is_narrow(), "add.s", low, bytes_of_symbol(ready, ready.is_narrow()))};
  }

  std::string bytes_of_symbol(const Ready& ready, bool is_narrow) {
    const Symbol& symbol = *program_.find_symbol(ready.check->symbol);
    if (!symbol.is_dynamic) return std::to_string(symbol.bytes);
    const std::string bytes = made(".b32", "mov.u32", "%dynamic_smem_size");
    return is_narrow ? bytes : widened(bytes);
  }

  // Whether any of the accesses, which differ only in their offsets, may be out of bounds.
  std::string test_group(const std::vector<const Ready*>& group, std::string& low_bits) {
    const Ready& first = *group[0];
    const bool is_narrow = first.is_narrow();
    const std::string base = masked(address_of(first.address.base, first), first);
    int64_t least = INT64_MAX, most = INT64_MIN;
    std::set<std::pair<uint32_t, int64_t>> alignments;
    for (const Ready* each : group) {
      const Access& access = each->check->access;
      least = std::min(least, each->address.offset);
      most =
          std::max<int64_t>(most, each->address.offset + std::max(access.bytes, access.most_bytes));
      if (access.alignment > 1)
        alignments.emplace(access.alignment, each->address.offset & (access.alignment - 1));
    }
    for (const auto& [alignment, offset] : alignments) {
      const std::string low = is_narrow ? base : made(".b32", "cvt.u32.u64", base);
      const std::string bits =
          integer(true, "and.b", integer(true, "add.s", low, offset), alignment - 1);
      low_bits = low_bits.empty() ? bits : integer(true, "or.b", low_bits, bits);
    }
    const Limits limits = limits_of(first, base);
    std::string last = integer(is_narrow, "sub.s", limits.high, most);
    if (const Access& access = first.check->access;
        !first.count.empty() && access.most_bytes == 0) {
      const std::string more =
          is_narrow ? integer(true, "mul.lo.u", integer(true, "min.u", first.count, 1 << 20),
                              access.bytes_each)
                    : made(".b64", "mul.wide.u32", first.count, access.bytes_each);
      last = integer(is_narrow, "sub.s", last, more);
    }
    const std::string type = is_narrow ? "s32" : "s64";
    const std::string is_low =
        made(".pred", "setp.lt." + type, base, integer(is_narrow, "sub.s", limits.low, least));
    const std::string is_out = made(".pred", "setp.gt.or." + type, base, last, is_low);
    const std::string condition = condition_of(first);
    return condition.empty() ? is_out : made(".pred", "and.pred", is_out, condition);
  }

  // Whether any of them may be bad.
  std::string test_all(const std::vector<Ready>& all) {
    const auto key_of = [](const Ready& each) {
      const Check& check = *each.check;
      return std::tuple(check.test.kind, +check.test.origin, each.root, check.symbol,
                        each.address.base, check.access.space, each.is_masked(), each.conditions,
                        each.count, check.access.bytes_each, check.access.most_bytes,
                        check.access.bytes == 0, check.access.lanes);
    };
    std::map<decltype(key_of(all[0])), std::vector<const Ready*>> groups;
    for (const Ready& each : all) groups[key_of(each)].push_back(&each);
    cached_roots_ = {};
    std::string any = all_have_own_bounds(all) ? "" : "%igt_stale", low_bits;
    for (const auto& [key, group] : groups) {
      const std::string is_out = test_group(group, low_bits);
      any = any.empty() ? is_out : made(".pred", "or.pred", any, is_out);
    }
    return low_bits.empty() ? any : made(".pred", "setp.ne.or.u32", low_bits, 0, any);
  }

  static bool all_have_own_bounds(const std::vector<Ready>& all) {
    return std::none_of(all.begin(), all.end(),
                        [](const Ready& each) { return each.check->test.kind == Test::kArgument; });
  }

  // Calls igt_judge, and gives what that returns.
  std::string judge(const Ready& ready, bool has_happened) {
    const Check& check = *ready.check;
    const bool is_narrow = ready.is_narrow();
    const auto wide = [&](const std::string& value) {
      return is_narrow ? widened(masked(value, ready), "s") : value;
    };
    const std::string skips = made(".b32", "mov.b32", 0), condition = condition_of(ready);
    const std::string past = label();
    if (!condition.empty()) add("@!{} bra {};", made(".pred", "mov.pred", condition), past);
    Test test = check.test;
    test.has_happened = has_happened;
    store_test(test);
    store_in_request(offsetof(Request, address),
                     wide(integer(is_narrow, "add.s", address_of(ready.address.base, ready),
                                  ready.address.offset)));
    std::string bytes = std::to_string(check.access.bytes);
    if (!ready.count.empty())
      bytes = integer(true, "mad.lo.u", ready.count, check.access.bytes_each, bytes);
    store_in_request(offsetof(Request, bytes), bytes, 32);
    if (!ready.root.empty())
      store_in_request(offsetof(Request, root), address_of(ready.root, ready));
    if (!check.symbol.empty()) {
      store_in_request(offsetof(Request, root), wide(address_of(check.symbol, ready)));
      store_in_request(offsetof(Request, root_bytes), bytes_of_symbol(ready, true), 32);
    }
    call_with_request("igt_judge", skips);
    if (!condition.empty()) add("{}:", past);
    return skips;
  }

  void clear_results(const Statement& statement, const std::string& guard) {
    for_each_result(statement, [&](std::string_view name) {
      const uint32_t bits = function_.registers.bits_of(name);
      if (bits == 128) add("mov.b128 {0}, {{{1}, {1}}};", name, made(".b64", "mov.b64", 0));
      if (bits == 8) add("cvt.u8.u32 {}, {};", name, made(".b32", "mov.b32", 0));
      if (bits > 8 && bits < 128) add("mov.b{} {}, 0;", bits, name);
      if (bits >= 8) out_->back().guard = guard;
    });
  }

  // A skipped load gives zeros, and a skipped copy still lets those that wait for it go on.
  void run_unless(const Statement& statement, std::string skips) {
    if (is_warp_wide(statement)) skips = made(".pred", "vote.sync.any.pred", skips, -1);
    // ptxas keeps a register for the whole function if it is only ever set under guards.
    bool keeps_old_values = !statement.guard.empty();
    for_each_input(statement, [&](std::string_view input) {
      for_each_result(statement, [&](std::string_view name) { keeps_old_values |= name == input; });
    });
    clear_results(statement, keeps_old_values ? skips : "");
    const std::string runs = statement.guard.empty()
                                 ? "!" + skips
                                 : made(".pred", "and.pred", statement.guard, "!" + skips);
    out_->emplace_back(statement).guard = runs;
    if (statement.has("mbarrier") && statement.operands.size() > 3) {
      add("@{} mbarrier.complete_tx.relaxed.cluster.shared::cluster.b64 {}, {};", skips,
          statement.operands[3], statement.operands[2]);
    }
  }

  void write_second_copy(const Region& region, const std::vector<Ready>& all, bool is_by_warp,
                         const std::string& as_written) {
    std::map<size_t, std::pair<size_t, uint32_t>> bits;  // of each statement, in one of `masks`
    std::vector<std::string> masks;
    std::string any = "0";
    for (const Ready& each : all) {
      const auto [mask, bit] =
          bits.try_emplace(each.statement, bits.size() / 32, 1U << bits.size() % 32).first->second;
      if (mask == masks.size()) masks.emplace_back("0");
      masks[mask] =
          integer(true, "or.b", integer(true, "mul.lo.u", judge(each, false), bit), masks[mask]);
    }
    for (const std::string& mask : masks) any = integer(true, "or.b", mask, any);
    std::string skips_any = made(".pred", "setp.ne.u32", any, 0);
    if (is_by_warp) skips_any = made(".pred", "vote.sync.any.pred", skips_any, -1);
    add("@!{} bra {};", skips_any, as_written);
    for (size_t i = region.begin; i < region.end; ++i) {
      const auto own = bits.find(i);
      if (own == bits.end()) {
        out_->push_back(body_[i]);
        continue;
      }
      const std::string bit = integer(true, "and.b", masks[own->second.first], own->second.second);
      run_unless(body_[i], made(".pred", "setp.ne.u32", bit, 0));
    }
  }

  void test_ahead(const Region& region) {
    Hoisting hoisting(body_, region, function_.registers, hot_);
    std::vector<Ready> all;
    bool is_by_warp = false;
    for (size_t i = region.begin; i < region.end; ++i) {
      is_by_warp |= is_warp_wide(body_[i]);
      for (const Check& check : checks_[i]) {
        all.push_back(make_ready(check, i, [&](const std::string& operand, bool may_fold) {
          return hoisting.value_before(i, operand, may_fold);
        }));
      }
    }
    std::string may_be_bad = test_all(all);
    // The threads of a warp must stay in one copy.
    if (is_by_warp) may_be_bad = made(".pred", "vote.sync.any.pred", may_be_bad, -1);
    const std::string failed = label(), as_written = label(), after = label();
    add("@{} bra {}; {}:", may_be_bad, failed, as_written);
    copy(region.begin, region.end);
    add("{}:", after);
    in_cold_part(failed, after, [&] { write_second_copy(region, all, is_by_warp, as_written); });
  }

  void test_behind(const Region& region) {
    std::vector<Ready> all;
    for (size_t i = region.begin; i < region.end; ++i) {
      for (const Check& check : checks_[i]) {
        all.push_back(make_ready(check, i, [&](const std::string& operand, bool /*may_fold*/) {
          const std::string type(function_.registers.type_of(operand));
          return Address{type.empty() ? operand : made(type, "mov" + type, operand)};
        }));
      }
      copy(i, i + 1);
    }
    const std::string failed = label(), after = label();
    add("@{} bra {}; {}:", test_all(all), failed, after);
    in_cold_part(failed, after, [&] {
      for (const Ready& each : all) judge(each, true);
    });
  }

  template <class Write>
  void in_cold_part(const std::string& start, const std::string& after, Write write) {
    out_ = &cold_;
    std::move(look_ups_.begin(), look_ups_.end(), std::back_inserter(cold_));
    look_ups_.clear();
    add("{}:", start);
    store_context();
    write();
    add("bra {};", after);
    out_ = &hot_;
  }

  const Statements body_;
  const std::vector<std::vector<Check>>& checks_;
  Statements hot_, cold_, look_ups_;
  std::map<std::string, size_t> families_;
  std::vector<Limits> caches_;
  std::array<std::string, kCaches> cached_roots_;  // in the test that is being written
};

}  // namespace

void add_guards(const Program& program, Function& function,
                const std::vector<std::vector<Check>>& checks) {
  GuardWriter(program, function, checks).write();
}

}  // namespace igt::ptx
