#include "client/cli/failure.h"

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "client/cli/terminal.h"

namespace variate::cli {

void PrintFailure(const absl::Status& status, std::string_view program_path) {
  const std::string code = absl::StrCat(" (", absl::StatusCodeToString(status.code()), ")");
  std::string_view message = status.message();
  // The server writes "line 2: " or "line 2, column 5: ", and may quote the line below.
  if (program_path.empty() || !absl::ConsumePrefix(&message, "line ")) {
    PrintNote(absl::StrCat("variate: ", message, code));
    return;
  }
  const std::pair<std::string_view, std::string_view> parts =
      absl::StrSplit(message, absl::MaxSplits(": ", 1));
  std::vector<std::string> lines = absl::StrSplit(parts.second, '\n');
  lines[0] = absl::StrCat(program_path, ":", absl::StrReplaceAll(parts.first, {{", column ", ":"}}),
                          ": error: ", lines[0], code);
  for (const std::string& line : lines) PrintNote(line);
}

}  // namespace variate::cli
