// `variate info` and `variate jobs`.
#include <cmath>

#include "absl/status/status_macros.h"
#include "client/cli/commands.h"
#include "client/cli/report.h"
#include "nlohmann/json.hpp"
#include "variate/client/client.h"

namespace variate::cli {
namespace {

using client::Client;
using google::protobuf::FieldDescriptor;

// Every field under its own name and in the API's order. Protobuf's own JSON would quote counts.
Json FieldsOf(const google::protobuf::Message& message) {
  const google::protobuf::Descriptor& type = *message.GetDescriptor();
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  Json json = Json::object();
  for (int i = 0; i < type.field_count(); ++i) {
    const FieldDescriptor* field = type.field(i);
    if (field->is_repeated()) continue;
    Json& value = json[field->name()];
    switch (field->cpp_type()) {
      case FieldDescriptor::CPPTYPE_MESSAGE:
        value = FieldsOf(reflection.GetMessage(message, field));
        break;
      case FieldDescriptor::CPPTYPE_STRING:
        value = reflection.GetString(message, field);
        break;
      case FieldDescriptor::CPPTYPE_UINT32:
        value = reflection.GetUInt32(message, field);
        break;
      case FieldDescriptor::CPPTYPE_UINT64:
        value = reflection.GetUInt64(message, field);
        break;
      case FieldDescriptor::CPPTYPE_DOUBLE:
        value = reflection.GetDouble(message, field);
        break;
      default:
        break;
    }
  }
  return json;
}

}  // namespace

absl::Status Info(const Context& context) {
  ABSL_ASSIGN_OR_RETURN(Client client, Client::Connect(context.client));
  ABSL_ASSIGN_OR_RETURN(const v1::GetServerInfoResponse info, client.GetServerInfo());
  PrintReport(FieldsOf(info), context.json);
  return absl::OkStatus();
}

absl::Status ListJobs(const Context& context) {
  ABSL_ASSIGN_OR_RETURN(Client client, Client::Connect(context.client));
  ABSL_ASSIGN_OR_RETURN(std::vector<v1::Job> jobs, client.ListJobs());
  Json list = Json::array();
  for (v1::Job& job : jobs) {
    job.set_age_seconds(std::round(job.age_seconds() * 1000) / 1000);
    list.push_back(FieldsOf(job));
    list.back()["id"] = std::to_string(job.id());
  }
  PrintReport({{"jobs", list}}, context.json);
  return absl::OkStatus();
}

absl::Status CancelJob(const Context& context, uint64_t id) {
  ABSL_ASSIGN_OR_RETURN(Client client, Client::Connect(context.client));
  ABSL_RETURN_IF_ERROR(client.CancelJob(id));
  PrintReport({{"cancelled", std::to_string(id)}}, context.json);
  return absl::OkStatus();
}

}  // namespace variate::cli
