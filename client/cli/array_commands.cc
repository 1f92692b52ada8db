// `variate array`, but for `fill`.
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "client/cli/commands.h"
#include "client/cli/names.h"
#include "client/cli/report.h"
#include "client/cli/table.h"
#include "nlohmann/json.hpp"
#include "variate/client/client.h"

namespace variate::cli {

using client::Client;

absl::Status UploadArray(const Context& context, const ArrayArguments& arguments) {
  TableOptions options = arguments.table;
  ABSL_ASSIGN_OR_RETURN(options.dtype, ParseDtype(arguments.dtype));
  ABSL_ASSIGN_OR_RETURN(const Table table, ReadTable(arguments.input, options));
  const NpyArray& local = table.array;
  ABSL_RETURN_IF_ERROR(RequireDtype(table, arguments.input, arguments.dtype));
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
