// Writes to a file without putting the thread to sleep while the disk is quick.
#ifndef VARIATE_SERVER_STREAMS_POLLED_WRITER_H_
#define VARIATE_SERVER_STREAMS_POLLED_WRITER_H_

#include <linux/aio_abi.h>
#include <sys/types.h>

#include <string_view>

namespace variate::server {

// A thread that sleeps through a sync wakes late, and on a cold core. This one starts the write
// with Linux's asynchronous calls, polls for a short while, and only then sleeps. Not thread-safe.
class PolledWriter {
 public:
  PolledWriter();
  PolledWriter(const PolledWriter&) = delete;
  PolledWriter& operator=(const PolledWriter&) = delete;
  ~PolledWriter();

  // As `pwrite`, but an error is returned as a negative errno. With O_DSYNC the write counts as
  // done only once it is on the disk.
  ssize_t Write(int descriptor, std::string_view bytes, off_t offset) const;

 private:
  aio_context_t context_ = 0;
};

}  // namespace variate::server

#endif  // VARIATE_SERVER_STREAMS_POLLED_WRITER_H_
