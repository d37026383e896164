#include "gpu/ptx/race_pass.h"

#include <cstddef>

#include "base/strings.h"
#include "gpu/ptx/deferring.h"
#include "gpu/ptx/flow_graph.h"
#include "gpu/ptx/ordering.h"
#include "gpu/ptx/regions.h"
#include "gpu/ptx/value_uses.h"
#include "gpu/ptx/watch_layout.h"

namespace igt::ptx {
namespace {

constexpr const char* kWatcher = "%igt_watcher";  // -1 in a block that is not watched
constexpr uint8_t kWidestShift = 4;

bool is_flag(const Statement& statement, std::string_view name) {
  const Ordering ordering = ordering_of(statement);
  return statement.name() == name && ordering.kind == Ordering::kMemory && !ordering.releases &&
         ordering.scope == ThreadScope::kGrid && !statement.has("shared");
}

// What is known of the whole kernel.
struct Survey {
  WatchOptions options;
  Watching watching{kWidestShift, kWidestShift, false, false, false, false, false, 0};
  bool has_clusters = false, has_shared = false;
  // With neither those nor atomics, volatile in shared memory only keeps a warp's lanes in step.
  bool has_shared_flags = false;
  bool loads_flags = false, stores_flags = false;  // in global memory

  // A load has its value before a later store is seen, even with no fence between them. Thrust's
  // algorithms that work in place count on that.
  bool releases_reads(const Statement& statement) const {
    return loads_flags && is_flag(statement, "st");
  }
};

bool may_be_shared(const Access& access, const Origin& origin) {
  return access.space == Space::kShared ||
         (access.space == Space::kGeneric && origin.kind != Origin::kArguments);
}

void survey_store(const Access& access, const Origin& origin, Survey& survey) {
  const uint32_t bytes = access.rows != 0 ? 16 : std::max(access.alignment, 1U);
  const auto shift = static_cast<uint8_t>(__builtin_ctz(bytes));
  Watching& watching = survey.watching;
  if (may_be_shared(access, origin)) watching.shared_shift = std::min(watching.shared_shift, shift);
  if (access.space == Space::kGlobal || access.space == Space::kGeneric)
    watching.global_shift = std::min(watching.global_shift, shift);
}

Survey survey_of(const Program& program, WatchOptions options) {
  Survey survey{options};
  Watching& watching = survey.watching;
  watching.finds_races = options.finds_races;
  for (const auto& [name, symbol] : program.symbols)
    survey.has_shared |= symbol.space == Symbol::kShared && options.checks_shared;
  watching.finds_unwritten = options.finds_unwritten && survey.has_shared;
  for (const Function& function : program.functions) {
    const Provenance provenance(program, function);
    const ValueUses uses(function.body);
    for (const Statement& each : function.body) {
      if (each.line == 0) continue;
      survey.has_clusters |= uses_clusters(each);
      survey.loads_flags |= is_flag(each, "ld");
      survey.stores_flags |= is_flag(each, "st");
      for (const Access& access : memory_use_of(each).accesses) {
        if (access.writes) survey_store(access, provenance.origin_of(access.address.base), survey);
      }
      const Ordering ordering = ordering_of(each);
      if (ordering.kind == Ordering::kMemory && !each.has("global")) {
        survey.has_shared_flags |=
            !each.has("volatile") || !each.has("shared") || uses.is_tested(each);
      }
      if (ordering.kind == Ordering::kWarpSync) {
        (is_whole_warp(ordering.object) ? watching.has_warp_syncs : watching.has_lane_syncs) = true;
      } else if (ordering.kind != Ordering::kBarrier) {
        watching.has_releases |= ordering.releases;
      }
    }
  }
  watching.has_releases |= survey.loads_flags && survey.stores_flags;
  return survey;
}

class Watcher : Deferring {
 public:
  Watcher(Program& program, Function& function, Survey& survey, Checks& checks)
      : Deferring(program, function, "watch"),
        body_(function.body),
        provenance_(program, function),
        uses_(body_),
        survey_(survey),
        checks_(checks) {}

  Statements written() {
    find_guarded_stores();
    find_joins();
    add("mov.b32 {}, 0;", next_join_);
    for (const Piece& piece : pieces_of(body_)) add_piece(piece);
    flush();
    if (function_.is_kernel()) leave("");
    return std::move(written_);
  }

 private:
  // Another thread may go on from it, and must then find all of this one's accesses recorded.
  bool lets_others_go(const Statement& statement) const {
    return ordering_of(statement).releases || survey_.releases_reads(statement) ||
           statement.name() == "call";
  }

  void add_piece(const Piece& piece) {
    size_t last_release = SIZE_MAX;
    for (size_t i = piece.begin; i < piece.end; ++i) {
      if (lets_others_go(body_[i]) && !repeats_warp_sync(body_[i], piece)) last_release = i;
    }
    const Statement& first = body_[piece.begin];
    for (size_t i = piece.begin; last_release != SIZE_MAX && i <= last_release; ++i)
      release(i, piece, i < last_release);
    if (last_release != SIZE_MAX || ends_straight_line(first) || deferred_.size() >= kMostDeferred)
      flush(last_release != SIZE_MAX ? first_mask_of(piece) : "");
    if (first.name() == "exit" || (first.name() == "ret" && function_.is_kernel()))
      leave(first.guard);
    if (const auto join = join_of_.find(piece.begin); join != join_of_.end())
      note_parting(join->second);
    for (size_t i = piece.begin; i < piece.end; ++i) {
      const bool is_too_late = last_release != SIZE_MAX && i < last_release;
      const Ordering ordering = ordering_of(body_[i]);
      const bool repeats = repeats_warp_sync(body_[i], piece);
      const std::string guard = ordering.kind != Ordering::kNone ? kept(body_[i].guard) : "";
      const std::string object = channel_of(ordering);
      add_accesses(i, ordering, is_too_late);
      written_.push_back(body_[i]);
      for_each_result(body_[i], [&](std::string_view name) {
        if (name == last_mask_) last_mask_.clear();
      });
      if (!repeats) acquire(body_[i], ordering, guard, object, is_too_late);
      if (joins_.count(i) != 0) gather_at_join(i);
    }
  }

  // With no access since the last, it orders nothing more.
  bool repeats_warp_sync(const Statement& statement, const Piece& piece) const {
    const Ordering ordering = ordering_of(statement);
    return ordering.kind == Ordering::kWarpSync && ordering.object == last_mask_ &&
           piece.end == piece.begin + 1;
  }

  // A warp does not wait for lanes that stay long in a call, and programs count on its lanes coming
  // together as they do without igt. So a warp that was whole is gathered after its calls, and at
  // the end of a plain branch. Gathering fewer lanes hangs a warp whose others wait at a barrier.
  std::string is_warp_whole() {
    return made(".pred", "setp.eq.u32", made(".b32", "activemask.b32"), -1);
  }

  void find_joins() {
    const FlowGraph graph(function_);
    for (size_t i = 0; i < graph.end(); ++i) {
      const FlowGraph::Block& block = graph.blocks[i];
      const size_t join = graph.blocks[block.join].begin;
      if (block.next.size() < 2 || block.join == graph.end() || join == 0 ||
          body_[join].kind != StatementKind::kLabel || !graph.has_plain_arms(body_, i))
        continue;
      join_of_[block.end - 1] = join;
      joins_.insert(join);
    }
  }

  void note_parting(size_t join) {
    add("selp.b32 {0}, {1}, {0}, {2};", next_join_, join,
        made(".pred", "setp.ne.and.u32", kWatcher, -1, is_warp_whole()));
  }

  void gather_at_join(size_t label) {
    only_if(made(".pred", "setp.eq.u32", next_join_, label),
            [&] { add("bar.warp.sync -1; mov.b32 {}, 0;", next_join_); });
  }

  // The lanes of the next mask are gathered too: ptxas 13.0 has compiled a vote of parted lanes
  // wrongly, in CUB's radix sort.
  void flush(const std::string& next_mask = {}) {
    last_mask_.clear();
    if (deferred_.empty() && next_mask.empty()) return;
    only_if(made(".pred", "setp.ne.u32", kWatcher, -1), [&] {
      if (!deferred_.empty()) {
        const std::string is_whole = is_warp_whole();
        if (program_.functions.size() > 1)
          add("st.local.b64 [{}+{}], {};", kWatcher, offsetof(Context, callers), callers_so_far());
        for (const auto& write : std::exchange(deferred_, {})) write();
        only_if(is_whole, [&] { add("bar.warp.sync -1;"); });
      }
      if (!next_mask.empty()) add("bar.warp.sync {};", next_mask);
    });
  }

  // Of the piece's first operation, where that is a warp's and is sure to run.
  std::string first_mask_of(const Piece& piece) const {
    for (size_t i = piece.begin; i < piece.end; ++i) {
      const Ordering ordering = ordering_of(body_[i]);
      if (ordering.kind == Ordering::kNone) continue;
      const bool is_known =
          body_[i].guard.empty() && !is_set_in(body_, {piece.begin, i}, ordering.object);
      return ordering.kind == Ordering::kWarpSync && is_known ? ordering.object : "";
    }
    return "";
  }

  void leave(const std::string& guard) {
    deferred_.emplace_back(
        [=] { only_if(guard, [&] { call("igt_leave", {{".b32", kWatcher}}); }); });
    flush();
  }

  // ---- Order ------------------------------------------------------------------------------------

  void defer(Order order, const std::string& guard, const std::string& operand = "0") {
    if (!survey_.options.finds_races) return;
    deferred_.emplace_back([=] {
      only_if(guard, [&] {
        call("igt_order", {{".b32", kWatcher},
                           {".b32", std::to_string(static_cast<uint32_t>(order))},
                           {".b32", operand}});
      });
    });
  }

  // Or a mask, as it is now.
  std::string channel_of(const Ordering& ordering) {
    switch (ordering.kind) {
      case Ordering::kWarpSync: return kept(ordering.object);
      case Ordering::kCountedBarrier:
        return integer(true, "add.u", ordering.object, Channel::kNamedBarrier);
      case Ordering::kClusterBarrier: return std::to_string(Channel::kCluster);
      case Ordering::kMbarrier: {
        const Address address = address_in(ordering.object).value_or(Address{"0"});
        const std::string start = Emitter::address_of(address.base, true);
        return integer(true, "and.b", integer(true, "add.s", start, address.offset),
                       kOffsetInBlock);
      }
      default: return std::to_string(Channel::kMemory);
    }
  }

  // It is told of at the start of its piece, where its operands may not be known yet.
  void release(size_t place, const Piece& piece, bool is_before_another) {
    const Ordering ordering = ordering_of(body_[place]);
    if (ordering.kind == Ordering::kNone) return;
    const std::string guard =
        is_set_in(body_, {piece.begin, place}, body_[place].guard) ? "" : body_[place].guard;
    if (ordering.ends_copies || (ordering.kind == Ordering::kWaitForCopies && is_before_another)) {
      defer(Order::kWaitForCopies, guard, "-1");
    }
    if (survey_.releases_reads(body_[place])) {
      defer(Order::kRelease, guard, std::to_string(Channel::kNone));
      defer(Order::kReleaseReadsToGrid, guard);
    }
    if (!ordering.releases || ordering.kind == Ordering::kBarrier) return;
    if (ordering.kind == Ordering::kWarpSync) {
      if (survey_.watching.has_lane_syncs) defer(Order::kReleaseToLanes, guard);
      return;
    }
    defer(Order::kRelease, guard,
          is_set_in(body_, {piece.begin, place}, ordering.object) ? std::to_string(Channel::kAny)
                                                                  : channel_of(ordering));
    if (const ThreadScope scope = reach_of(ordering); scope != ThreadScope::kBlock)
      defer(scope == ThreadScope::kGrid ? Order::kReleaseToGrid : Order::kReleaseToCluster, guard);
  }

  ThreadScope reach_of(const Ordering& ordering) const {
    return ordering.kind == Ordering::kMbarrier && survey_.has_clusters ? ThreadScope::kCluster
                                                                        : ordering.scope;
  }

  void acquire(const Statement& statement, const Ordering& ordering, std::string guard,
               const std::string& object, bool is_too_late) {
    switch (ordering.kind) {
      case Ordering::kNone: return;
      case Ordering::kBarrier: return defer(Order::kBarrier, guard);
      case Ordering::kCommitCopies: return defer(Order::kCommitCopies, guard);
      case Ordering::kWaitForCopies:
        if (!is_too_late)
          defer(Order::kWaitForCopies, guard, ordering.object.empty() ? "-1" : ordering.object);
        return;
      case Ordering::kWarpSync:
        last_mask_ = guard.empty() ? ordering.object : "";
        return defer(survey_.watching.has_lane_syncs ? Order::kAcquireFromLanes : Order::kWarpSync,
                     guard, object);
      default: break;
    }
    if (!ordering.acquires || !survey_.watching.has_releases ||
        (ordering.kind == Ordering::kMemory && !uses_.is_result_used(statement)))
      return;
    if (ordering.kind == Ordering::kMbarrier &&
        function_.registers.type_of(statement.operands[0]) == ".pred") {
      guard = guard.empty() ? kept(statement.operands[0])
                            : made(".pred", "and.pred", guard, statement.operands[0]);
    }
    defer(Order::kAcquire, guard, object);
    if (reach_of(ordering) != ThreadScope::kBlock) defer(Order::kAcquireFromGrid, guard);
  }

  // ---- Accesses ---------------------------------------------------------------------------------

  void leave_out(const std::string& what, bool may_write_shared) {
    if (survey_.options.finds_races) checks_.unjudged.insert("Races of " + what);
    if (may_write_shared && std::exchange(survey_.watching.finds_unwritten, false))
      checks_.unjudged.insert("Uninitialized reads of shared memory in kernels that have " + what);
  }

  void add_accesses(size_t place, const Ordering& ordering, bool is_too_late) {
    const Statement& statement = body_[place];
    if (statement.line == 0 || statement.has("const")) return;
    const MemoryUse use = memory_use_of(statement);
    if (!use.unknown.empty() && use.unknown != "mbarrier") {
      leave_out("the instruction " + use.unknown,
                !is_among(use.unknown, {"wgmma", "tex", "tld4", "suld", "sust", "sured"}));
    }
    for (const Access& access : use.accesses) {
      const Origin origin = provenance_.origin_of(access.address.base);
      const Symbol* symbol = program_.find_symbol(origin.symbol);
      const bool is_shared = survey_.has_shared && may_be_shared(access, origin);
      const bool is_global = survey_.options.finds_races && access.space != Space::kShared;
      if (origin.kind == Origin::kExempt || access.space == Space::kLocal ||
          (symbol != nullptr &&
           (symbol->space == Symbol::kLocal || symbol->space == Symbol::kConstant)) ||
          !(is_shared || is_global))
        continue;
      const auto kept = is_too_late ? std::nullopt : keep(statement, access);
      if (kept) {
        add_access(place, *kept, origin, ordering);
      } else {
        leave_out(is_too_late ? "accesses between a product and the sum that it is fused with, "
                                "where a barrier or a shuffle lies there too"
                  : statement.has("bulk") ? "the instruction cp.async.bulk"
                                          : "the instruction " + std::string(statement.name()),
                  is_shared && access.writes);
      }
    }
  }

  // Triton gives an element to several threads where a block has more of those than elements. Each
  // loads it, and a guard lets one store it, so a kernel that works in place seems to race.
  void find_guarded_stores() {
    for (size_t i = 0; i < body_.size(); ++i) {
      if (body_[i].name() != "st" || body_[i].guard.empty()) continue;
      for (const Access& access : memory_use_of(body_[i]).accesses) {
        const Origin origin = provenance_.origin_of(access.address.base);
        if (origin.kind == Origin::kArguments) last_guarded_stores_[origin.terms] = i;
      }
    }
  }

  Mode mode_of(size_t place, const Access& access, const Origin& origin, const Ordering& ordering) {
    if (body_[place].has("volatile")) {
      const bool is_of_warp = access.space == Space::kShared && !survey_.has_shared_flags;
      if (survey_.options.finds_races)
        checks_.unjudged.insert(is_of_warp ? "Races between volatile accesses of one warp"
                                           : "Races between volatile accesses that may be flags");
      if (is_of_warp) return access.writes ? Mode::kWarpWrite : Mode::kWarpRead;
    }
    if (ordering.kind == Ordering::kMemory && ordering.scope == ThreadScope::kBlock)
      return access.writes ? Mode::kBlockWrite : Mode::kBlockRead;
    if (ordering.kind == Ordering::kMemory || uses_.is_guess(place))
      return access.writes ? Mode::kStrongWrite : Mode::kStrongRead;
    const auto store = last_guarded_stores_.find(origin.terms);
    if (!access.writes && store != last_guarded_stores_.end() && store->second > place) {
      checks_.unjudged.insert(
          "Races within a block between a load and a later masked store of one tensor");
      return Mode::kReplicaRead;
    }
    if (is_warp_wide(body_[place])) return access.writes ? Mode::kWarpWrite : Mode::kWarpRead;
    return !access.writes                ? Mode::kRead
           : body_[place].name() == "cp" ? Mode::kAsyncWrite
                                         : Mode::kWrite;
  }

  // What it stores, as it is now. A copy's source stands for its bytes.
  std::vector<std::string> values_of(const Statement& statement, Mode mode) {
    std::vector<std::string> values;
    if (!survey_.options.finds_races || statement.operands.size() < 2) return values;
    if (mode == Mode::kAsyncWrite) {
      const Address from = address_in(statement.operands[1]).value_or(Address{"0"});
      return {integer(false, "add.s", Emitter::address_of(from.base, false), from.offset)};
    }
    if (statement.name() != "st" || mode < Mode::kWrite) return values;
    const std::string& list = statement.operands[1];
    const uint32_t bits = bits_of_type(statement.last_modifier());
    const std::string type = fmt::format(".b{}", std::max(bits, 16U));
    for (const std::string& each :
         split(starts_with(list, "{") ? list.substr(1, list.size() - 2) : list, ',')) {
      const bool is_register = function_.registers.bits_of(each) != 0;
      const bool is_literal = !each.empty() && contains("-0123456789", each.substr(0, 1));
      if (bits > 64 || !(is_register || is_literal)) return {};
      const bool is_float = !is_register && !number_in(each);
      values.push_back(
          is_register ? kept(each)
                      : made(type, is_float ? fmt::format("mov.f{}", bits) : "mov" + type, each));
    }
    return values;
  }

  // Stores of different widths agree where they fill memory with one word.
  std::string hash_of(const std::vector<std::string>& values, uint32_t bits) {
    std::vector<std::string> words;
    for (const std::string& value : values) {
      const uint32_t width = function_.registers.bits_of(value);
      words.push_back(width == 32 ? value : made(".b32", fmt::format("cvt.u32.u{}", width), value));
      if (bits < 32) words.back() = integer(true, "and.b", words.back(), (1U << bits) - 1);
      if (bits == 64)
        words.push_back(made(".b32", "cvt.u32.u64", integer(false, "shr.u", value, 32)));
    }
    std::string hash = words.empty() ? "0" : words[0];
    for (size_t i = 1; i < words.size(); ++i) {
      hash = integer(true, "mad.lo.u", integer(true, "xor.b", words[i], words[0]),
                     0x9E3779B1U * static_cast<uint32_t>(2 * i + 1), hash);
    }
    return hash;
  }

  // It narrows `condition` to where that is watched.
  std::string place_of(const Access& access, std::string& condition) {
    std::string address = address_of(access);
    if (access.space == Space::kGlobal) return address;
    const bool is_generic = access.space == Space::kGeneric;
    const char* const space = survey_.has_clusters ? "shared::cluster" : "shared";
    const std::string in_shared =
        is_generic ? made(".b32", "cvt.u32.u64",
                          made(".b64", fmt::format("cvta.to.{}.u64", space), address))
                   : address;
    std::string rank = "0";
    if (survey_.has_clusters) {
      rank = is_generic || access.is_in_cluster
                 ? made(".b32", "getctarank.shared::cluster.u32", in_shared)
                 : made(".b32", "mov.u32", "%cluster_ctarank");
    }
    std::string place =
        made(".b64", "mov.b64",
             fmt::format("{{{},{}}}", integer(true, "and.b", in_shared, kOffsetInBlock),
                         integer(true, "or.b", rank, kSharedPlace >> 32)));
    if (!is_generic) return place;
    const std::string is_shared = made(".pred", fmt::format("isspacep.{}", space), address);
    const std::string is_global = made(".pred", "isspacep.global", address);
    const std::string is_watched = !survey_.has_shared ? is_global
                                   : survey_.options.finds_races
                                       ? made(".pred", "or.pred", is_shared, is_global)
                                       : is_shared;
    condition = condition.empty() ? is_watched : made(".pred", "and.pred", condition, is_watched);
    return made(".b64", "selp.b64", place, address, is_shared);
  }

  void add_access(size_t place, const KeptAccess& kept, const Origin& origin,
                  const Ordering& ordering) {
    const Statement& statement = body_[place];
    const Access& access = kept.access;
    const uint32_t site = checks_.add_site(program_, function_, statement, origin.symbol);
    if (site >= 1 << kWatchedSiteBits) throw Unsupported("it has over 8,000 accesses");
    const Symbol* symbol = program_.find_symbol(origin.symbol);
    const bool is_array = symbol != nullptr && symbol->space == Symbol::kShared;
    const auto argument = access.space != Space::kShared ? checks_.place_of(origin) : std::nullopt;
    if (access.writes && argument) checks_.written_origins.insert(*argument);
    checks_.writes_anywhere |=
        access.writes && !argument && !is_array && access.space != Space::kShared;
    Touch touch{};
    touch.needed = uses_.needed_bytes(statement, access);
    touch.site = site;
    touch.reads = (!access.writes || (access.is_atomic && !statement.has("exch"))) &&
                  !uses_.is_for_merging(place);
    if (survey_.watching.finds_unwritten && access.space == Space::kShared &&
        uses_.may_be_dropped(statement)) {
      touch.reads = false;
      checks_.unjudged.insert(
          "Uninitialized reads of shared memory whose value the kernel may then drop");
    }
    touch.observes = ordering.kind == Ordering::kMemory && uses_.is_result_used(statement);
    touch.mode = mode_of(place, access, origin, ordering);
    touch.bytes = static_cast<uint8_t>(access.bytes);
    const std::vector<std::string> values = values_of(statement, touch.mode);
    const uint32_t bits = statement.name() == "st" ? bits_of_type(statement.last_modifier()) : 64;
    last_mask_.clear();
    deferred_.emplace_back([=] {
      std::string condition = kept.condition;
      const std::string where = place_of(access, condition);
      only_if(argument ? bit_of_arguments(offsetof(CheckArguments, may_race), *argument) : "", [&] {
        only_if(condition, [&] {
          call(survey_.options.finds_races ? "igt_access" : "igt_mark",
               {{".b32", kWatcher},
                {".b64", constant_of(touch)},
                {".b64", where},
                {".b32", hash_of(values, bits)},
                {".b32", is_array ? made(".b32", "mov.u32", origin.symbol) : "-1"}});
        });
      });
    });
  }

  const Statements& body_;
  const Provenance provenance_;
  const ValueUses uses_;
  Survey& survey_;
  Checks& checks_;
  std::map<std::vector<Term>, size_t> last_guarded_stores_;  // by their origins
  std::map<size_t, size_t> join_of_;                         // each plain branch
  std::set<size_t> joins_;
  const std::string next_join_ = function_.registers.make(".b32");  // at which the warp is gathered
  std::vector<std::function<void()>> deferred_;
  std::string last_mask_;  // of a warp's operation that no access has followed
};

// The first and the last of the grid's blocks, or of its clusters, are watched.
void add_entry(Program& program, const Survey& survey) {
  Function& kernel = program.functions[0];
  kernel.declarations +=
      fmt::format(".local .align 16 .b8 igt_watcher_state[{}];\n", kWatcherBytes);
  Statements start;
  Emitter code(program, kernel, start, "entry");
  const auto special = [&](const std::string& name) { return code.made(".b32", "mov.u32", name); };
  const std::string unit = survey.has_clusters ? "clusterid" : "ctaid";
  std::string number = "0", count = "1";
  for (const char* axis : {".z", ".y", ".x"}) {
    const std::string side = code.widened(special(fmt::format("%n{}{}", unit, axis)));
    number = code.integer(false, "mad.lo.u", number, side,
                          code.widened(special(fmt::format("%{}{}", unit, axis))));
    count = code.integer(false, "mul.lo.u", count, side);
  }
  const auto field = [&](size_t offset) {
    return code.widened(code.field_of_arguments(".b32", offset));
  };
  const std::string first = field(offsetof(CheckArguments, first_blocks));
  const std::string both =
      code.integer(false, "add.u", first, field(offsetof(CheckArguments, last_blocks)));
  const std::string watched = code.integer(false, "min.u", both, count);
  const std::string shifted =
      code.integer(false, "add.s", code.integer(false, "sub.s", number, count), watched);
  const std::string is_first = code.made(".pred", "setp.lt.u64", number, first);
  code.add("mov.b32 {}, -1;", kWatcher);
  code.only_if(code.made(".pred", "setp.ge.or.s64", shifted, first, is_first), [&] {
    const std::string size = survey.has_clusters ? special("%cluster_nctarank") : "1";
    const std::string rank = survey.has_clusters ? special("%cluster_ctarank") : "0";
    const auto in_blocks = [&](const std::string& units, const std::string& more) {
      return code.integer(true, "mad.lo.u", code.made(".b32", "cvt.u32.u64", units), size, more);
    };
    code.add("mov.u32 {}, igt_watcher_state; st.local.v2.b64 [igt_watcher_state], {{{}, {}}};",
             kWatcher, code.arguments_address(), code.callers_so_far());
    code.call("igt_enter",
              {{".b32", kWatcher},
               {".b64", constant_of(survey.watching)},
               {".b32", in_blocks(code.made(".b64", "selp.b64", number, shifted, is_first), rank)},
               {".b32", in_blocks(watched, "0")},
               {".b32", size}});
  });
  kernel.body.insert(kernel.body.begin(), start.begin(), start.end());
}

}  // namespace

void add_watching(Program& program, WatchOptions options, Checks& checks) {
  if (!options.finds_races && !options.finds_unwritten) return;
  Survey survey = survey_of(program, options);
  if (!options.finds_races && !survey.watching.finds_unwritten) return;
  std::vector<Statements> bodies;
  for (Function& function : program.functions)
    bodies.push_back(Watcher(program, function, survey, checks).written());
  if (!options.finds_races && !survey.watching.finds_unwritten) return;
  for (size_t i = 0; i < bodies.size(); ++i) program.functions[i].body = std::move(bodies[i]);
  share_register(program, "watcher");
  add_entry(program, survey);
  checks.watches_blocks = true;
  checks.global_shift = survey.watching.global_shift;
  checks.shared_shift = survey.watching.shared_shift;
  checks.runtime.insert(
      {"igt_enter", options.finds_races ? "igt_access" : "igt_mark", "igt_leave"});
  if (options.finds_races) checks.runtime.insert("igt_order");
}

}  // namespace igt::ptx
