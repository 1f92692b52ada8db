// The C++ client of a Variate server. docs/cpp-client.md is its guide.
#ifndef VARIATE_CLIENT_CLIENT_H_
#define VARIATE_CLIENT_CLIENT_H_

#include <cstdint>
#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "variate/client/array.h"
#include "variate/client/field.h"
#include "variate/client/options.h"
#include "variate/client/range.h"
#include "variate/client/reduction.h"
#include "variate/client/source.h"
#include "variate/client/values.h"
#include "variate/v1/programs.pb.h"
#include "variate/v1/reductions.pb.h"
#include "variate/v1/server.pb.h"
#include "variate/v1/streams.pb.h"

namespace variate::v1 {
class EvaluateDensityRequest;
class EvaluateDensityResponse;
class SamplePosteriorRequest;
}  // namespace variate::v1

namespace variate::client {

class Session;
class Uploads;

struct Posterior;
class DrawLanes;

struct Stream {
  std::string id;
  // The address of the next sample.
  VersionedAddress next;

  friend bool operator==(const Stream&, const Stream&) = default;
};

using DrawCallback = absl::AnyInvocable<void(absl::StatusOr<Range>) &&>;

// All calls are safe from many threads. While the server is unavailable they retry, and a retry
// never repeats or skips a range. In the child of a fork, every call on an inherited client fails.
class Client {
 public:
  // Reaches the server, or says why it cannot.
  static absl::StatusOr<Client> Connect(
      const ClientOptions& options = ClientOptions::FromEnvironment());

  Client(Client&&) noexcept;
  Client& operator=(Client&&) = delete;
  // Waits for the asynchronous draws.
  ~Client();

  // Fills `values`: any contiguous array of float, double, 32- or 64-bit integers, or records.
  absl::StatusOr<Range> Draw(const Source& source, const Origin& origin, Destination values,
                             const CallOptions& options = {});

  // Starts a draw and returns at once. `values` must stay valid until it is done. Draws on one
  // stream take their ranges in the order of these calls. `done` runs on one of the client's
  // threads, and holds up other draws until it returns.
  void DrawAsync(const Source& source, Origin origin, Destination values, DrawCallback done);
  std::future<absl::StatusOr<Range>> DrawAsync(const Source& source, Origin origin,
                                               Destination values);

  // Draws any number of samples in constant memory, and passes them to `handler` in order. T is
  // a number or a record, as in a `Destination`. No sample is split between two calls.
  template <typename T>
  absl::StatusOr<Range> DrawEach(const Source& source, const Origin& origin, uint64_t count,
                                 absl::FunctionRef<absl::Status(std::span<const T>)> handler,
                                 const CallOptions& options = {}) {
    std::vector<T> values;
    const auto unpack = [&](const Chunk& chunk) {
      values.resize(chunk.values.size() / sizeof(T));
      chunk.CopyTo(values.data());
      return handler(values);
    };
    const Destination kind(values);
    if (absl::Status status = CheckFit(source, kind, options); !status.ok()) return status;
    return DrawChunks(source, origin, kind.demanded_dtype(), count, Delivery::kInOrder, unpack,
                      options);
  }

  // The same without a copy, for a dtype that is known only at run time. Default: the source's.
  absl::StatusOr<Range> DrawChunks(const Source& source, const Origin& origin,
                                   std::optional<Dtype> dtype, uint64_t count, Delivery delivery,
                                   const ChunkHandler& handler, const CallOptions& options = {});

  // Writes raw values at the position of the open file `descriptor` and advances it: in place if it
  // is a regular file, and in order if it is a pipe, a socket or a device, or appends. It is
  // fastest if the file is open for reading too, and its space was claimed with `fallocate`.
  absl::StatusOr<Range> DrawToFile(const Source& source, const Origin& origin,
                                   std::optional<Dtype> dtype, uint64_t count, int descriptor,
                                   const CallOptions& options = {});

  // What each sample is made of: a program's chosen outputs, a vector or a number. Draws nothing.
  absl::StatusOr<std::vector<Field>> Describe(const Source& source,
                                              std::optional<Dtype> dtype = {});
  // A program's declarations, or the line and column of its first error. Runs nothing.
  absl::StatusOr<v1::CheckProgramResponse> CheckProgram(const Source& program);

  // Summarises on the server the values that a draw of the same range would return.
  absl::StatusOr<Reduced> Reduce(const Source& source, const Origin& origin, uint64_t count,
                                 const Reduction& reduction, const CallOptions& options = {});

  // Creates or replaces an array. The last bits can differ between backends.
  absl::StatusOr<Array> MultiplyMatrices(const MatrixProduct& product,
                                         const CallOptions& options = {});

  // These two need "variate/client/mcmc.h". A run that has not converged is no error, but says so
  // in its diagnostics. Its progress counts up to 1000.
  absl::StatusOr<Posterior> SamplePosterior(v1::SamplePosteriorRequest request,
                                            const CallOptions& options = {});
  absl::StatusOr<v1::EvaluateDensityResponse> EvaluateDensity(v1::EvaluateDensityRequest request,
                                                              const CallOptions& options = {});

  // Creates or replaces an array. Default shape: one axis. Reports no progress.
  absl::StatusOr<Array> UploadArray(std::string_view name, Values values, Shape shape = {},
                                    const CallOptions& options = {});
  // Draws into new versions of arrays, all or none. A program may write to an array that it reads,
  // and sees the old version throughout.
  absl::StatusOr<Filled> FillArrays(const Source& source, const Origin& origin, const Fill& fill,
                                    const CallOptions& options = {});
  // Copies one whole version of an array into `values`, which must have its size and dtype. To read
  // a part, or chunk by chunk, draw from `Elements`.
  absl::StatusOr<Array> DownloadArray(std::string_view name, Destination values,
                                      const CallOptions& options = {});
  absl::StatusOr<Array> GetArray(std::string_view name, const CallOptions& options = {});
  absl::StatusOr<ArrayList> ListArrays();
  absl::Status DeleteArray(std::string_view name, const CallOptions& options = {});
  // Tries to delete it for a second at most. An array that stays behind expires once it is idle.
  void DiscardArray(std::string_view name);

  absl::StatusOr<Stream> CreateStream(std::string_view id, const StreamOptions& options = {});
  // Creates the stream at `Child(parent's address, index)`. The options give no seed or
  // subsequence.
  absl::StatusOr<Stream> CreateChildStream(std::string_view id, std::string_view parent_id,
                                           uint64_t index, const StreamOptions& options = {});
  absl::StatusOr<Stream> GetStream(std::string_view id);
  // Visits the streams whose ids start with `prefix`, in the byte order of their ids.
  absl::Status ListStreams(std::string_view prefix, absl::FunctionRef<void(const Stream&)> visit);
  absl::StatusOr<Stream> SeekStream(std::string_view id, uint64_t offset);
  // Also sets the offset to zero.
  absl::StatusOr<Stream> ReseedStream(std::string_view id, const ReseedOptions& options = {});
  // Takes the stream's next `count` samples without drawing them.
  absl::StatusOr<VersionedAddress> ReserveRange(std::string_view id, uint64_t count,
                                                std::optional<uint64_t> expected_offset = {});
  // Returns the stream as it last stood.
  absl::StatusOr<Stream> DeleteStream(std::string_view id);
  // Lets a stream that was made under another version of the samplers go on under the server's.
  absl::StatusOr<Stream> AcceptValuesVersion(std::string_view id);
  // Creates or updates any number of streams, after checking them all. A long list takes several
  // commits; if one fails, the same import can be run again.
  absl::Status ImportStreams(std::span<const Stream> streams, const ImportOptions& options = {});

  absl::StatusOr<v1::GetServerInfoResponse> GetServerInfo();
  absl::StatusOr<std::vector<v1::Job>> ListJobs();
  absl::Status CancelJob(uint64_t id);

 private:
  explicit Client(std::unique_ptr<Session> session);

  // The source, with numbers that outgrow a message on the server.
  Source Fitted(const Source& source, const CallOptions& options = {});

  // Whether the elements of `values` can hold the source's samples.
  absl::Status CheckFit(const Source& source, const Destination& values,
                        const CallOptions& options);

  std::unique_ptr<Session> session_;
  std::unique_ptr<DrawLanes> lanes_;
  std::unique_ptr<Uploads> uploads_;
};

}  // namespace variate::client

#endif  // VARIATE_CLIENT_CLIENT_H_
