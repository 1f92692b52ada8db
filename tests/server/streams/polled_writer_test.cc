#include "server/streams/polled_writer.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <string>

#include "tests/server/temporary_folder.h"

namespace variate::server {
namespace {

TEST(PolledWriterTest, WritesInPlaceAndReportsErrorsWithOrWithoutAContext) {
  const TemporaryFolder folder;
  const int file = open((std::string(folder.path()) + "/file").c_str(), O_RDWR | O_CREAT | O_DSYNC,
                        S_IRUSR | S_IWUSR);
  const PolledWriter writer;
  EXPECT_EQ(writer.Write(file, "abcd", 0), 4);
  // The child of a fork has no context.
  EXPECT_EXIT(
      std::_Exit(writer.Write(file, "XY", 1) == 2 && writer.Write(-1, "a", 0) == -EBADF ? 0 : 1),
      ::testing::ExitedWithCode(0), "");
  EXPECT_EQ(writer.Write(file, "e", 4), 1);
  std::string bytes(5, ' ');
  EXPECT_EQ(read(file, bytes.data(), bytes.size()), 5);
  EXPECT_EQ(bytes, "aXYde");
  close(file);
  EXPECT_EQ(writer.Write(file, "a", 0), -EBADF);
}

}  // namespace
}  // namespace variate::server
