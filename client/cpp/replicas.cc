#include "client/cpp/replicas.h"

#include <netdb.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "variate/v1/arrays.pb.h"
#include "variate/v1/reductions.pb.h"
#include "variate/v1/server.pb.h"

namespace variate::client {
namespace {

using google::protobuf::FieldDescriptor;

constexpr char kGrpcDefaultPort[] = "443";

std::vector<std::string> NamesOf(std::string_view server) {
  if (IsAddressList(server) || server.starts_with("dns:"))
    server.remove_prefix(server.find(':') + 1);
  return absl::StrSplit(absl::StripPrefix(server, "///"), ',');
}

void AppendAddresses(std::string_view name, std::vector<std::string>& addresses) {
  const size_t colon = name.rfind(':');
  const bool has_port = colon != std::string_view::npos && !name.ends_with(']');
  const std::string port(has_port ? name.substr(colon + 1) : kGrpcDefaultPort);
  if (has_port) name = name.substr(0, colon);
  const std::string host(absl::StripSuffix(absl::StripPrefix(name, "["), "]"));
  addrinfo wanted = {};
  wanted.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (getaddrinfo(host.c_str(), port.c_str(), &wanted, &found) != 0) return;
  for (const addrinfo* each = found; each != nullptr; each = each->ai_next) {
    std::array<char, NI_MAXHOST> text{};
    getnameinfo(each->ai_addr, each->ai_addrlen, text.data(), text.size(), nullptr, 0,
                NI_NUMERICHOST);
    addresses.push_back(each->ai_family == AF_INET
                            ? absl::StrCat("ipv4:", text.data(), ":", port)
                            : absl::StrCat("ipv6:[", text.data(), "]:", port));
  }
  freeaddrinfo(found);
}

uLong Crc32(std::string_view text) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(text.data()), text.size());
}

bool MayReadArrays(const google::protobuf::Message& message) {
  if (message.GetDescriptor() == v1::ArrayReference::descriptor()) return true;
  // An input that is not bound reads the array of its own name.
  if (const auto* program = google::protobuf::DynamicCastMessage<v1::Program>(&message)) {
    if (absl::StrContains(program->text(), "input")) return true;
  }
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  std::vector<const FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  return std::ranges::any_of(fields, [&](const FieldDescriptor* field) {
    if (field->type() != FieldDescriptor::TYPE_MESSAGE) return false;
    if (!field->is_repeated()) return MayReadArrays(reflection.GetMessage(message, field));
    for (int i = 0; i < reflection.FieldSize(message, field); ++i) {
      if (MayReadArrays(reflection.GetRepeatedMessage(message, field, i))) return true;
    }
    return false;
  });
}

}  // namespace

bool IsAddressList(std::string_view server) {
  return server.starts_with("ipv4:") || server.starts_with("ipv6:");
}

std::string AuthorityOf(std::string_view server) { return NamesOf(server).front(); }

std::vector<std::string> ResolveReplicas(std::string_view server) {
  std::vector<std::string> replicas;
  for (const std::string& name : NamesOf(server)) AppendAddresses(name, replicas);
  return replicas;
}

// Rendezvous hashing. A CRC is linear, so it takes two, with digits between, to mix well.
void RankReplicas(std::string_view group, std::vector<std::string>& replicas) {
  std::ranges::sort(replicas, {}, [&](const std::string& replica) {
    return std::pair(Crc32(absl::StrCat(Crc32(absl::StrCat(group, " ", replica)))), replica);
  });
}

bool NeedsHome(const google::protobuf::Message& request) {
  const auto* reduction = google::protobuf::DynamicCastMessage<v1::ReduceRequest>(&request);
  if (reduction != nullptr && (reduction->has_transform() || !reduction->into().empty()))
    return true;
  const google::protobuf::FileDescriptor* file = request.GetDescriptor()->file();
  return file == v1::GetArrayRequest::descriptor()->file() ||
         file == v1::ListJobsRequest::descriptor()->file() || MayReadArrays(request);
}

}  // namespace variate::client
