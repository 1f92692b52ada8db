#include "client/cpp/uploads.h"

#include <algorithm>
#include <random>
#include <string>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "client/cpp/wire.h"
#include "google/protobuf/reflection.h"

namespace variate::client {
namespace {

std::string NewName() {
  std::random_device random;
  return absl::StrCat("parameter-", absl::Hex(random()), absl::Hex(random()), absl::Hex(random()));
}

// Moves the distribution's lists to the source's arrays, where they can be replaced.
void ListsToArrays(v1::Source& source) {
  const auto* kind =
      v1::Distribution::descriptor()->FindFieldByNumber(source.distribution().kind_case());
  if (kind == nullptr) return;
  google::protobuf::Message& parameters =
      *v1::Distribution::GetReflection()->MutableMessage(source.mutable_distribution(), kind);
  const google::protobuf::Reflection& reflection = *parameters.GetReflection();
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  reflection.ListFields(parameters, &fields);
  for (const auto* field : fields) {
    if (!field->is_repeated()) continue;
    const auto move = [&]<typename T>(T) {
      const auto list = reflection.GetRepeatedFieldRef<T>(parameters, field);
      source.mutable_arrays()->insert(
          {std::string(field->name()), ToMessage(std::vector<T>(list.begin(), list.end()))});
    };
    if (field->cpp_type() == google::protobuf::FieldDescriptor::CPPTYPE_DOUBLE) {
      move(double{});
    } else {
      move(int64_t{});
    }
    reflection.ClearField(&parameters, field);
  }
}

}  // namespace

Source Uploads::Of(Client& client, const Source& source, const CallOptions& options) {
  const std::scoped_lock lock(mutex_);
  // The server removes idle arrays, and forgets all when it restarts.
  const auto is_there = [&](const Array& array) {
    return !absl::IsNotFound(client.GetArray(array.name, options).status());
  };
  std::erase_if(uploads_, [&](const auto& each) {
    const auto& [owner, upload] = each;
    const bool is_asked_for = owner.lock() == source.lifetime().lock();
    const bool stays =
        is_asked_for ? std::ranges::all_of(upload.arrays, is_there) : !owner.expired();
    if (!stays) Delete(client, upload);
    return !stays;
  });
  if (!uploads_.contains(source.lifetime())) {
    Upload upload = {source.message(), {}};
    if (absl::Status status = Make(client, upload, options); !status.ok()) {
      Delete(client, upload);
      return Source(std::move(status));
    }
    uploads_.emplace(source.lifetime(), std::move(upload));
  }
  return Source(uploads_.at(source.lifetime()).message);
}

void Uploads::DeleteAll(Client& client) {
  const std::scoped_lock lock(mutex_);
  for (const auto& [owner, upload] : std::exchange(uploads_, {})) Delete(client, upload);
}

absl::Status Uploads::Make(Client& client, Upload& upload, const CallOptions& options) {
  ListsToArrays(upload.message);
  for (auto& [name, array] : *upload.message.mutable_arrays()) {
    if (!array.has_given()) continue;
    ABSL_ASSIGN_OR_RETURN(const Dtype dtype, FromMessage(array.given().dtype()));
    const std::string& bytes = array.given().values();
    ABSL_ASSIGN_OR_RETURN(
        const Array stored,
        client.UploadArray(NewName(), {dtype, bytes.data(), bytes.size() / SizeOf(dtype)}, {},
                           options),
        _.SetPrepend() << "uploading " << name << ": ");
    upload.arrays.push_back(stored);
    array.mutable_stored()->set_name(stored.name);
  }
  return absl::OkStatus();
}

void Uploads::Delete(Client& client, const Upload& upload) {
  for (const Array& array : upload.arrays) client.DiscardArray(array.name);
}

}  // namespace variate::client
