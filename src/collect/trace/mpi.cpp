// Calls are redirected once MPI is found loaded. Preloading would show its symbols to every
// program.
#include "collect/trace/mpi.h"

#include "base/strings.h"
#include "collect/runtime/rebind.h"
#include "collect/trace/ranges.h"
#include "format/rank.h"

namespace igt {
namespace {

struct Collective {
  const char* name;
  size_t communicator;  // its place among the arguments
};

constexpr std::array<Collective, 17> kCollectives{{{"Barrier", 0},
                                                   {"Bcast", 4},
                                                   {"Reduce", 6},
                                                   {"Allreduce", 5},
                                                   {"Gather", 7},
                                                   {"Gatherv", 8},
                                                   {"Scatter", 7},
                                                   {"Scatterv", 8},
                                                   {"Allgather", 6},
                                                   {"Allgatherv", 7},
                                                   {"Alltoall", 6},
                                                   {"Alltoallv", 8},
                                                   {"Alltoallw", 8},
                                                   {"Reduce_scatter", 5},
                                                   {"Reduce_scatter_block", 5},
                                                   {"Scan", 5},
                                                   {"Exscan", 5}}};
constexpr uint64_t kMpiStack = 2;

// In every MPI each argument is an integer or a pointer, so one signature forwards them all.
using Word = uintptr_t;
using Function = int (*)(Word, Word, Word, Word, Word, Word, Word, Word, Word);

// MPI_X, and after those PMPI_X, which Fortran's bindings call.
std::array<Function, 2 * kCollectives.size()> real{};
int (*size_of)(Word, int*) = nullptr;
int job_size = 0;

// Only after a success is the communicator known to be good.
void record(const Collective& collective, Word communicator, int64_t start_ns) {
  const int64_t end_ns = now_ns();
  const int saved_errno = errno;
  if (Stream* stream = Stream::if_connected()) {
    guarded([&] {
      int size = 0;
      size_of(communicator, &size);
      const char* domain = size == job_size ? kMpiDomain : kMpiGroupDomain;
      send_range(*stream, RangeAction::kPush, kMpiStack, domain, collective.name, start_ns);
      send_range(*stream, RangeAction::kPop, kMpiStack, domain, {}, end_ns);
    });
  }
  errno = saved_errno;
}

thread_local bool is_inside = false;

template <size_t Index>
int hook(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i) {
  if (is_inside) return real[Index](a, b, c, d, e, f, g, h, i);
  const int64_t start_ns = now_ns();
  is_inside = true;
  const int result = real[Index](a, b, c, d, e, f, g, h, i);
  is_inside = false;
  const Collective& collective = kCollectives[Index % kCollectives.size()];
  if (result == 0)
    record(collective, std::array{a, b, c, d, e, f, g, h, i}[collective.communicator], start_ns);
  return result;
}

template <size_t... Index>
void redirect(std::index_sequence<Index...> /*all*/) {
  const std::array hooks{&hook<Index>...};
  Replacements plain, fortran;
  for (size_t i = 0; i < hooks.size(); ++i) {
    const bool is_plain = i < kCollectives.size();
    const std::string name =
        std::string(is_plain ? "MPI_" : "PMPI_") + kCollectives[i % kCollectives.size()].name;
    real[i] = reinterpret_cast<Function>(find_loaded(name));
    if (real[i] != nullptr) (is_plain ? plain : fortran)[name] = reinterpret_cast<void*>(hooks[i]);
  }
  rebind(plain, [](const std::string&) { return true; });
  rebind(fortran, [](const std::string& path) {
    return contains(path, "libmpi_mpifh") || contains(path, "libmpifort") ||
           contains(path, "libmpichfort");
  });
}

}  // namespace

void follow_rank(Stream& stream) {
  const auto rank = own_rank();
  if (!rank) return;
  stream.ring.write(Message::kRank, *rank);
  static std::atomic<bool> has_looked = false;
  if (has_looked.exchange(true)) return;
  job_size = static_cast<int>(rank->count);
  size_of = reinterpret_cast<decltype(size_of)>(find_loaded("PMPI_Comm_size"));
  if (size_of != nullptr) redirect(std::make_index_sequence<2 * kCollectives.size()>());
}

}  // namespace igt
