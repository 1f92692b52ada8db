#include "server/streams/polled_writer.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdint>
#include <thread>

namespace variate::server {
namespace {

constexpr std::chrono::microseconds kLongestPoll(400);

}  // namespace

PolledWriter::PolledWriter() { syscall(SYS_io_setup, 1, &context_); }

PolledWriter::~PolledWriter() { syscall(SYS_io_destroy, context_); }

ssize_t PolledWriter::Write(int descriptor, std::string_view bytes, off_t offset) const {
  iocb request = {};
  request.aio_lio_opcode = IOCB_CMD_PWRITE;
  request.aio_fildes = descriptor;
  request.aio_buf = reinterpret_cast<uintptr_t>(bytes.data());
  request.aio_nbytes = bytes.size();
  request.aio_offset = offset;
  iocb* requests[] = {&request};
  // A sandbox, or the host's fs.aio-max-nr, may have refused the context.
  if (syscall(SYS_io_submit, context_, 1L, requests) != 1) {
    const ssize_t count = pwrite(descriptor, bytes.data(), bytes.size(), offset);
    return count < 0 ? -errno : count;
  }
  using Clock = std::chrono::steady_clock;
  for (const auto end = Clock::now() + kLongestPoll;; std::this_thread::yield()) {
    io_event done = {};
    timespec at_once = {};
    const auto events =
        syscall(SYS_io_getevents, context_, 1L, 1L, &done, Clock::now() < end ? &at_once : nullptr);
    if (events == 1) return done.res;
    if (events < 0 && errno != EINTR) return -errno;
  }
}

}  // namespace variate::server
