// A program that starts MPI itself, and has a message under way while a job runs.
#include <mpi.h>

#include <iskra/iskra.hpp>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int sent = 42;
  MPI_Request request{};
  MPI_Isend(&sent, 1, MPI_INT, (rank + 1) % ranks, 0, MPI_COMM_WORLD, &request);

  const int status = iskra::run(argc, argv, [](const iskra::Context& sc) {
    const auto keys = sc.range(0, 1000, 1, 8).map([](std::int64_t i) { return i % 100; });
    const std::int64_t count = keys.distinct().count();
    if (sc.isRoot()) fmt::print("{} keys\n", count);
  });

  int received = 0;
  MPI_Recv(&received, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  if (rank == 0) fmt::print("message {}\n", received);
  MPI_Finalize();
  return status;
}
