// Each step is a kernel, a rest and an all-reduce. One rank may differ.
// Usage: mpi_steps STEPS TURNS REST_US [RANK kernel=PERCENT|rest=PERCENT|die=STEP]
#include <mpi.h>
#include <unistd.h>

#include <csignal>
#include <string>

#include "opencl_setup.h"

int main(int count, char** words) try {
  MPI_Init(&count, &words);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const std::string change = count == 6 && std::stoi(words[4]) == rank ? words[5] : "";
  const auto amount = [&](const std::string& name, int usual) {
    return change.rfind(name, 0) == 0 ? std::stoi(change.substr(name.size())) : usual;
  };
  MPI_Comm pair = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank / 2, rank, &pair);

  const Setup cl;
  cl_kernel spin = cl.kernel("spin");
  const int turns = std::stoi(words[2]) / 100 * amount("kernel=", 100);
  CHECK(clSetKernelArg(spin, 1, sizeof turns, &turns));
  int sum = 0;
  for (int step = 0; step < std::stoi(words[1]); ++step) {
    if (step == amount("die=", -1)) raise(SIGKILL);
    launch(cl.queue, spin);
    CHECK(clFinish(cl.queue));
    usleep(std::stoi(words[3]) / 100 * amount("rest=", 100));
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  }
  MPI_Bcast(&sum, 1, MPI_INT, 0, pair);
  if (rank == 0) std::printf("%d\n", sum);
  MPI_Finalize();
} catch (const std::exception&) {
  return 99;
}
