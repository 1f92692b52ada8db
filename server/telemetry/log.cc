#include "server/telemetry/log.h"

#include <array>
#include <atomic>
#include <cstdio>
#include <nlohmann/json.hpp>
#include <string>

#include "absl/base/no_destructor.h"
#include "absl/log/globals.h"
#include "absl/log/initialize.h"
#include "absl/log/log_sink.h"
#include "absl/log/log_sink_registry.h"
#include "absl/time/clock.h"

namespace variate::server {
namespace {

constexpr std::array kLevelNames = {"debug", "info", "warning", "error"};

std::atomic<LogLevel> least_level = LogLevel::kInfo;

class LibrarySink final : public absl::LogSink {
 public:
  void Send(const absl::LogEntry& entry) override {
    const absl::LogSeverity severity = entry.log_severity();
    LogLevel level = LogLevel::kError;
    if (severity == absl::LogSeverity::kWarning) level = LogLevel::kWarning;
    if (severity == absl::LogSeverity::kInfo) level = LogLevel::kDebug;
    Log(level, "library", {{"file", entry.source_basename()}, {"message", entry.text_message()}});
  }
};

}  // namespace

void SetLogLevel(LogLevel least) { least_level = least; }

bool IsLogged(LogLevel level) { return level >= least_level; }

void Log(LogLevel level, std::string_view event, std::initializer_list<LogField> fields) {
  if (!IsLogged(level)) return;
  nlohmann::ordered_json record;
  record["time"] = absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", absl::Now(), absl::UTCTimeZone());
  record["level"] = kLevelNames[static_cast<size_t>(level)];
  record["event"] = event;
  for (const LogField& field : fields) {
    std::visit([&](auto value) { record[field.first] = value; }, field.second);
  }
  // ASCII alone, so that no terminal or log viewer finds a control character in a user's text.
  const std::string line =
      record.dump(-1, ' ', /*ensure_ascii=*/true, nlohmann::json::error_handler_t::replace) + '\n';
  std::fputs(line.c_str(), stderr);
}

void CaptureLibraryLogs() {
  static absl::NoDestructor<LibrarySink> sink;
  absl::InitializeLog();
  absl::SetStderrThreshold(absl::LogSeverityAtLeast::kFatal);
  absl::AddLogSink(sink.get());
}

}  // namespace variate::server
