// Writes one JSON object a line to standard error.
#ifndef VARIATE_SERVER_TELEMETRY_LOG_H_
#define VARIATE_SERVER_TELEMETRY_LOG_H_

#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <utility>
#include <variant>

namespace variate::server {

enum class LogLevel { kDebug, kInfo, kWarning, kError };

using LogField = std::pair<std::string_view, std::variant<std::string_view, int64_t>>;

// The default is `kInfo`.
void SetLogLevel(LogLevel least);
bool IsLogged(LogLevel level);

// Any bytes may be given as text: they are escaped, and stay inside their string. Thread-safe.
void Log(LogLevel level, std::string_view event, std::initializer_list<LogField> fields = {});

// Sends what gRPC and Protobuf log the same way. Call it once, first thing.
void CaptureLibraryLogs();

}  // namespace variate::server

#endif  // VARIATE_SERVER_TELEMETRY_LOG_H_
