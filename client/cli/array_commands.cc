// `variate array`, but for `fill`.
#include <cerrno>
#include <fstream>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "client/cli/commands.h"
#include "client/cli/npy.h"
#include "client/cli/report.h"
#include "nlohmann/json.hpp"
#include "variate/client/client.h"

namespace variate::cli {

using client::Client;

absl::Status UploadArray(const Context& context, const ArrayArguments& arguments) {
  std::ifstream file(arguments.input == "-" ? "/dev/stdin" : arguments.input, std::ios::binary);
  if (!file)
    return absl::ErrnoToStatus(errno, absl::StrCat("cannot read \"", arguments.input, "\""));
  ABSL_ASSIGN_OR_RETURN(const NpyArray local, ReadNpy(file),
                        _.SetPrepend() << arguments.input << ": ");
  ABSL_ASSIGN_OR_RETURN(Client client, Client::Connect(context.client));
  const client::Values values(local.dtype, local.values.data(), client::ElementsOf(local.shape));
  ABSL_ASSIGN_OR_RETURN(const client::Array array,
                        client.UploadArray(arguments.name, values, local.shape));
  PrintReport(ToJson(array, context.json), context.json);
  return absl::OkStatus();
}

absl::Status DownloadArray(const Context& context, const ArrayArguments& arguments) {
  SampleArguments sample;
  sample.draw.source.array = arguments.name;
  sample.output = arguments.output;
  sample.format = arguments.format;
  return Sample(context, sample);
}

absl::Status GetArray(const Context& context, const ArrayArguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(Client client, Client::Connect(context.client));
  ABSL_ASSIGN_OR_RETURN(const client::Array array, client.GetArray(arguments.name));
  PrintReport(ToJson(array, context.json), context.json);
  return absl::OkStatus();
}

absl::Status ListArrays(const Context& context, const ArrayArguments& /*arguments*/) {
  ABSL_ASSIGN_OR_RETURN(Client client, Client::Connect(context.client));
  ABSL_ASSIGN_OR_RETURN(const client::ArrayList list, client.ListArrays());
  PrintReport({{"used_bytes", list.used_bytes}, {"arrays", ToJson(list.arrays, context.json)}},
              context.json);
  return absl::OkStatus();
}

absl::Status DeleteArray(const Context& context, const ArrayArguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(Client client, Client::Connect(context.client));
  ABSL_RETURN_IF_ERROR(client.DeleteArray(arguments.name));
  PrintReport({{"deleted", arguments.name}}, context.json);
  return absl::OkStatus();
}

}  // namespace variate::cli
