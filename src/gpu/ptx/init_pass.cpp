#include "gpu/ptx/init_pass.h"

#include <cstddef>

#include "base/strings.h"
#include "gpu/ptx/deferring.h"
#include "gpu/ptx/ordering.h"
#include "gpu/ptx/regions.h"
#include "gpu/ptx/value_uses.h"
#include "gpu/ptx/watch_layout.h"

namespace igt::ptx {
namespace {

constexpr uint32_t kWordBytes = ShadowDirectory::kBytesForEach, kWidestPart = 16;

// From a bit for each byte to the shadow's four in each of its bytes.
uint32_t as_in_shadow(uint32_t bytes) {
  uint32_t bits = 0;
  for (uint32_t word = 0; word < kWidestPart / kWordBytes; ++word)
    bits |= (bytes >> kWordBytes * word & ShadowDirectory::kUnwritten) << 8 * word;
  return bits;
}

class Shadower : Deferring {
 public:
  Shadower(Program& program, Function& function, bool has_order, Checks& checks)
      : Deferring(program, function, "shadow"),
        body_(function.body),
        provenance_(program, function),
        uses_(body_),
        has_order_(has_order),
        checks_(checks) {}

  Statements written() {
    for (const Piece& piece : pieces_of(body_)) {
      // Once another thread may go on, this one's marks must be there.
      size_t last_order = 0;
      bool has_order = false;
      for (size_t i = piece.begin; i < piece.end; ++i) {
        const Ordering ordering = ordering_of(body_[i]);
        if (ordering.releases || ordering.kind == Ordering::kMemory || body_[i].name() == "call")
          std::tie(last_order, has_order) = std::pair(i, true);
      }
      if (has_order || ends_straight_line(body_[piece.begin]) || looks_.size() >= kMostDeferred)
        flush();
      for (size_t i = piece.begin; i < piece.end; ++i) {
        if (body_[i].line != 0) add_accesses(i, i < last_order);
        written_.push_back(body_[i]);
      }
    }
    flush();
    return std::move(written_);
  }

 private:
  struct Look {
    KeptAccess kept;
    std::optional<uint32_t> argument;
    uint32_t site, needed;
    bool reads;
  };
  struct Found {
    std::string is_bad, address;
    uint32_t site, bytes;
  };

  bool stores_argument(const Statement& statement) const {
    bool found = false;
    if (statement.name() != "st" || statement.operands.size() < 2) return found;
    for_each_name(statement.operands[1], [&](std::string_view name) {
      found |= function_.registers.bits_of(name) == 64 &&
               (provenance_.origin_of(std::string(name)).kind == Origin::kArguments ||
                !function_.is_kernel());
    });
    return found;
  }

  void add_accesses(size_t place, bool cannot_wait) {
    const Statement& statement = body_[place];
    if (uses_.is_for_merging(place)) return;
    const MemoryUse use = memory_use_of(statement);
    if (!use.unknown.empty() && !is_among(use.unknown, {"wgmma", "mbarrier"})) {
      checks_.unjudged.insert("Uninitialized reads by the instruction " + use.unknown);
      checks_.writes_unseen |= !is_among(use.unknown, {"tex", "tld4", "suld"});
    }
    for (const Access& access : use.accesses) {
      const Origin origin = provenance_.origin_of(access.address.base);
      if (access.space == Space::kShared || access.space == Space::kLocal) continue;
      checks_.stores_pointers |= stores_argument(statement);
      if (origin.kind == Origin::kExempt || origin.kind == Origin::kSymbol ||
          statement.has("const"))
        continue;
      const auto kept = keep(statement, access);
      if (!kept) {
        checks_.unjudged.insert(
            "Uninitialized reads by the instruction " +
            (statement.has("bulk") ? "cp.async.bulk" : std::string(statement.name())));
        checks_.writes_unseen |= access.writes;
        continue;
      }
      const Look look{*kept, checks_.place_of(origin),
                      checks_.add_site(program_, function_, statement),
                      uses_.needed_bytes(statement, access),
                      !access.writes || (access.is_atomic && !statement.has("exch"))};
      if (access.writes && look.argument) checks_.written_origins.insert(*look.argument);
      cannot_wait ? look_at(look, found_) : looks_.push_back(look);
    }
  }

  // No branch and no guard, so that it can stand between a product and its sum.
  std::string shadow_of(const std::string& address) {
    const auto entry = [&](const std::string& table, uint32_t shift, uint32_t count) {
      const std::string index =
          integer(true, "and.b",
                  made(".b32", "cvt.u32.u64", integer(false, "shr.u", address, shift)), count - 1);
      return made(".b64", "ld.global.nc.b64",
                  "[" + made(".b64", "mad.wide.u32", index, sizeof(uint64_t), table) + "]");
    };
    const std::string table = entry(field_of_arguments(".b64", offsetof(CheckArguments, shadow)),
                                    ShadowDirectory::kTableShift, ShadowDirectory::kTables);
    return entry(table, ShadowDirectory::kPageShift, ShadowDirectory::kPages);
  }

  void look_at(const Look& look, std::vector<Found>& found) {
    const Access& access = look.kept.access;
    std::string start = address_of(access);
    // Null has no shadow.
    if (!look.kept.condition.empty())
      start = made(".b64", "selp.b64", start, 0, made(".pred", "mov.pred", look.kept.condition));
    const uint32_t part =
        std::min(access.rows != 0 ? access.bytes & -access.bytes : access.alignment, kWidestPart);
    for (uint32_t done = 0; done < access.bytes; done += part) {
      const std::string address = integer(false, "add.s", start, done);
      const uint32_t all = as_in_shadow((1U << std::min(part, access.bytes - done)) - 1);
      const std::string bits = look_at_part(look, address, part);
      if (!look.reads) continue;
      const uint32_t needed = as_in_shadow(done < 32 ? look.needed >> done : 0) & all;
      const std::string is_all =
          made(".pred", "setp.eq.u32", integer(true, "and.b", bits, all), all);
      found.push_back(
          {made(".pred", "setp.ne.or.u32", integer(true, "and.b", bits, needed), 0, is_all),
           address, look.site, std::min(part, access.bytes - done)});
    }
  }

  // Returns its bits, for a read. A misaligned access, which is skipped, must not stop the GPU
  // here.
  std::string look_at_part(const Look& look, const std::string& address, uint32_t bytes) {
    const uint32_t words = std::max(bytes / kWordBytes, 1U);
    const std::string low = made(".b32", "cvt.u32.u64", address), page = shadow_of(address);
    const auto at = [&](uint32_t alignment) {
      const std::string offset =
          integer(true, "and.b", integer(true, "shr.u", low, 2),
                  (1U << ShadowDirectory::kPageShift) / kWordBytes - alignment);
      return "[" + made(".b64", "mad.wide.u32", offset, 1, page) + "]";
    };
    const std::string own = at(words), byte = integer(true, "and.b", low, kWordBytes - 1);
    std::string bits;
    if (look.reads) {
      // The L1 cache may have what another block has since marked.
      bits = made(".b32", fmt::format("ld{}.global.u{}", has_order_ ? ".volatile" : "", 8 * words),
                  own);
      if (bytes < kWordBytes) bits = integer(true, "shr.u", bits, byte);
    }
    if (look.kept.access.writes && bytes >= kWordBytes) add("st.global.u{} {}, 0;", 8 * words, own);
    if (look.kept.access.writes && bytes < kWordBytes) {
      const std::string shift = integer(true, "mad.lo.u", integer(true, "and.b", low, 12), 2, byte);
      add("red.global.and.b32 {}, {};", at(4),
          integer(true, "not.b", integer(true, "shl.b", (1U << bytes) - 1, shift)));
    }
    return bits;
  }

  void report(const std::vector<Found>& all) {
    if (all.empty()) return;
    std::string any = all[0].is_bad;
    for (size_t i = 1; i < all.size(); ++i) any = made(".pred", "or.pred", any, all[i].is_bad);
    only_if(any, [&] {
      store_context();
      for (const Found& each : all) {
        only_if(each.is_bad, [&] {
          store_in_request(offsetof(Request, test), std::to_string(each.site));
          store_in_request(offsetof(Request, address), each.address);
          store_in_request(offsetof(Request, bytes), std::to_string(each.bytes), 32);
          call_with_request("igt_unwritten");
        });
      }
    });
  }

  // Memory that the host knows to be all written needs no look.
  void flush() {
    report(std::exchange(found_, {}));
    std::vector<Look> looks = std::exchange(looks_, {});
    // Reads may change places with each other.
    const auto writes = [](const Look& each) { return each.kept.access.writes; };
    std::stable_sort(looks.begin(), std::find_if(looks.begin(), looks.end(), writes),
                     [](const Look& a, const Look& b) { return a.argument < b.argument; });
    for (auto first = looks.begin(); first != looks.end();) {
      const std::optional<uint32_t> argument = first->argument;
      const auto end = std::find_if(first, looks.end(),
                                    [&](const Look& each) { return each.argument != argument; });
      only_if(
          argument ? bit_of_arguments(offsetof(CheckArguments, may_be_unwritten), *argument) : "",
          [&] {
            std::vector<Found> found;
            for (; first != end; ++first) look_at(*first, found);
            report(found);
          });
    }
  }

  const Statements& body_;
  const Provenance provenance_;
  const ValueUses uses_;
  const bool has_order_;
  Checks& checks_;
  std::vector<Look> looks_;
  std::vector<Found> found_;
};

}  // namespace

void add_shadowing(Program& program, Checks& checks) {
  bool has_order = false;
  for (const Function& function : program.functions) {
    for (const Statement& each : function.body) {
      const Ordering ordering = ordering_of(each);
      has_order |=
          ordering.acquires && ordering.scope != ThreadScope::kBlock && !each.has("shared");
    }
  }
  for (Function& function : program.functions)
    function.body = Shadower(program, function, has_order, checks).written();
  checks.runtime.insert("igt_unwritten");
}

}  // namespace igt::ptx
