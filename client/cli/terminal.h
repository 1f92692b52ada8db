// Prints text that may have come from a user or a server.
#ifndef VARIATE_CLIENT_CLI_TERMINAL_H_
#define VARIATE_CLIENT_CLI_TERMINAL_H_

#include <string>
#include <string_view>

namespace variate::cli {

// `text` with control characters, and bytes that are not UTF-8, as \xNN.
std::string Printable(std::string_view text);

// Each prints `Printable(line)` and a newline: on standard output, and on standard error.
void PrintLine(std::string_view line);
void PrintNote(std::string_view line);

}  // namespace variate::cli

#endif  // VARIATE_CLIENT_CLI_TERMINAL_H_
