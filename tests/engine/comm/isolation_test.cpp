#include <gtest/gtest.h>
#include <mpi.h>

#include "iskra/comm/communicator.hpp"

namespace iskra::test {
namespace {

TEST(Communicator, LeavesTheProgramsOwnMessagesAlone) {
  Communicator comm = Communicator::world();
  if (comm.size() == 1) GTEST_SKIP();
  const int next = (comm.rank() + 1) % comm.size();
  const std::string_view own = "user";
  MPI_Request request{};
  MPI_Isend(own.data(), 4, MPI_CHAR, next, 0, MPI_COMM_WORLD, &request);

  const std::vector outgoing(static_cast<std::size_t>(comm.size()), asBytes("data"));
  comm.exchange({"exchange"}, outgoing, [](Bytes bytes) { EXPECT_EQ(asText(bytes), "data"); });

  std::string received(4, ' ');
  MPI_Recv(received.data(), 4, MPI_CHAR, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  EXPECT_EQ(received, own);
}

}  // namespace
}  // namespace iskra::test
