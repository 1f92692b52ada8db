#include "client/cli/uploads.h"

#include <random>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"

namespace variate::cli {

Uploads::~Uploads() {
  for (const std::string& name : names_) client_.DiscardArray(name);
}

absl::StatusOr<std::string> Uploads::Add(const NpyArray& array) {
  std::random_device random;
  const std::string name = absl::StrCat("file-", absl::Hex(uint64_t{random()} << 32 | random()));
  const client::Values values(array.dtype, array.values.data(), client::ElementsOf(array.shape));
  ABSL_RETURN_IF_ERROR(client_.UploadArray(name, values, array.shape).status());
  return names_.emplace_back(name);
}

absl::StatusOr<std::string> Uploads::Add(const std::string& text, TableOptions options) {
  if (text.starts_with('@')) return text.substr(1);
  options.columns.clear();
  ABSL_ASSIGN_OR_RETURN(Table table, ReadTable(text, options));
  // A vector may be saved as one row.
  client::Shape& shape = table.array.shape;
  if (!text.ends_with(".npy") && shape.size() == 2 && shape[0] == 1) shape = {shape[1]};
  return Add(table.array);
}

}  // namespace variate::cli
