// variate-server: reads the command line, and serves until a signal or a device failure.
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdlib>
#include <exception>
#include <iostream>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status_macros.h"
#include "kernels/open_backend.h"
#include "server/auth/tokens.h"
#include "server/health_port.h"
#include "server/server.h"
#include "server/telemetry/log.h"

namespace variate::server {
namespace {

// How often the tokens file and the device's health are looked at.
constexpr timespec kTick = {.tv_sec = 0, .tv_nsec = 500'000'000};

constexpr int kBadUsage = 2;

constexpr uint64_t kMiB = uint64_t{1} << 20;

// By the XDG Base Directory Specification.
std::string DefaultStateFolder() {
  const char* xdg = std::getenv("XDG_STATE_HOME");
  if (xdg != nullptr && *xdg == '/') return std::string(xdg) + "/variate";
  const char* home = std::getenv("HOME");
  return std::string(home != nullptr ? home : ".") + "/.local/state/variate";
}

// An error quotes no URL, since it may hold a password.
void SetState(const std::vector<std::string>& places, ServerOptions& options) {
  for (const std::string& place : places) {
    if (place.starts_with("postgresql://") || place.starts_with("postgres://")) {
      options.database = place;
    } else if (!place.empty() && place.find("://") == std::string::npos) {
      options.state = place;
    } else {
      throw CLI::ValidationError("--state",
                                 "it must be the path of a folder, or a postgresql:// URL");
    }
  }
}

template <typename Enum>
void AddChoice(CLI::App& app, const std::string& name, const std::string& help,
               const std::string& fallback, const std::map<std::string, Enum>& choices,
               Enum& target) {
  app.add_option_function<std::string>(
         name, [choices, &target](const std::string& chosen) { target = choices.at(chosen); }, help)
      ->check(CLI::IsMember(choices))
      ->default_str(fallback);
}

void AddAccessOptions(CLI::App& app, ServerOptions& options) {
  app.option_defaults()->group("Access");
  AccessFiles& access = options.access;
  // An unset variable in a script must not turn a safeguard off.
  const auto add_file = [&](const std::string& name, std::string& path, const std::string& help) {
    app.add_option(name, path, help)->check([](const std::string& given) {
      return std::string(given.empty() ? "it must name a file" : "");
    });
  };
  add_file("--tls-cert", access.certificate, "Certificate chain [STATE/tls/cert.pem]");
  add_file("--tls-key", access.private_key, "Its private key [STATE/tls/key.pem]");
  add_file("--tls-client-ca", access.client_ca, "Demand client certificates from these CAs");
  add_file("--tokens", access.tokens, "Tenants and their tokens' hashes [STATE/tokens]");
  app.add_flag("--insecure", options.insecure,
               "Allow a non-loopback address without TLS and authentication");
  AddChoice<unsigned>(app, "--socket-access", "Who may connect to a unix: socket", "owner",
                      {{"owner", 0600}, {"group", 0660}, {"all", 0666}}, options.socket_mode);
}

void AddLimitOptions(CLI::App& app, Limits& limits) {
  app.option_defaults()->group("Limits");
  const auto count = [&](const char* name, auto& target, uint64_t least, uint64_t most,
                         const char* help) {
    return app.add_option(name, target, help)->check(CLI::Range(least, most));
  };
  const auto bytes = [&](const char* name, auto& target, uint64_t least, uint64_t most,
                         const char* help) {
    count(name, target, least, most, help)->transform(CLI::AsSizeValue(false).description(""));
  };
  count("--max-streams", limits.store.streams, 1, 1'000'000'000'000, "Streams of one tenant");
  count("--max-stream-id-bytes", limits.stream_id_bytes, 1, 4096, "Length of a stream's id");
  count("--max-queued-requests", limits.queued_requests, 1, 100'000'000,
        "Unfinished requests of one tenant");
  count("--max-connections", limits.connections, 1, 100'000'000, "Open connections");
  count("--max-launch-requests", limits.launch_requests, 1, 4096, "Requests in one launch");
  count("--max-program-steps", limits.program_steps, program::kLeastStepBudget,
        program::kMostStepBudget, "Steps that one run of a program may spend in loops");
  count("--max-arrays", limits.arrays.arrays, 1, 1'000'000, "Arrays of one tenant");
  bytes("--max-array-bytes", limits.arrays.bytes, 0, 64 * kMiB * kMiB,
        "Memory for one tenant's arrays; 0 for a quarter of the device's");
  bytes("--max-message-bytes", limits.message_bytes, 1024, 1024 * kMiB, "Size of a request");
  bytes("--max-buffer-bytes", limits.buffer_bytes, 16 * kMiB, kMiB * kMiB,
        "Memory for values that wait to be sent");
  bytes("--max-transport-bytes", limits.transport_bytes, 16 * kMiB, kMiB * kMiB,
        "Memory for gRPC's connections and calls");
  bytes("--max-retry-bytes", limits.store.receipt_bytes, kMiB, kMiB * kMiB,
        "Disk for one tenant's answers to request ids");
}

CLI::Option* AddSeconds(CLI::App& app, const char* name, std::chrono::seconds& target,
                        const char* help) {
  return app
      .add_option_function<uint32_t>(
          name, [&target](uint32_t seconds) { target = std::chrono::seconds(seconds); }, help)
      ->default_str(std::to_string(target.count()));
}

absl::Status Serve(const ServerOptions& options, const BackendOptions& backend_options) {
  // Blocked before any thread starts, so that they all reach `sigtimedwait`.
  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  sigaddset(&stop_signals, SIGINT);
  sigaddset(&stop_signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  // Each connection takes a descriptor, and the usual soft limit is 1024.
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  ABSL_ASSIGN_OR_RETURN(std::unique_ptr<Backend> backend, OpenBackend(backend_options));
  ABSL_ASSIGN_OR_RETURN(const std::unique_ptr<Server> server,
                        Server::Start(options, std::move(backend)));
  std::cout << "listening on " << server->address() << '\n' << std::flush;
  while (server->device_status().ok() && sigtimedwait(&stop_signals, nullptr, &kTick) < 0) {
    server->ReloadAccess();
  }
  // A second signal cuts the drain short, which loses nothing.
  pthread_sigmask(SIG_UNBLOCK, &stop_signals, nullptr);
  return server->device_status();
}

absl::Status Init(const std::string& state, const std::vector<std::string>& hosts) {
  ABSL_ASSIGN_OR_RETURN(const ClientFiles files, InitAccessFiles(state, hosts));
  std::cout << "A server with --state " << state
            << " demands TLS and a token from its next start.\n"
            << "Give its clients these two files:\n"
            << "  the certificate to trust  " << files.certificate.string() << '\n'
            << "  the token                 " << files.token.string() << '\n'
            << "From a container, `docker cp CONTAINER:FILE .` copies one out. Then connect:\n"
            << "  variate --server HOST:PORT --tls-ca cert.pem --token-file client.token info\n";
  return absl::OkStatus();
}

absl::Status InitIfNeeded(const ServerOptions& options, const std::vector<std::string>& hosts) {
  ABSL_ASSIGN_OR_RETURN(const AccessFiles access, FindAccessFiles(options.state, options.access));
  if (options.insecure || access.encrypts() || access.authenticates()) return absl::OkStatus();
  return Init(options.state, hosts);
}

absl::Status PrintNewToken(const std::string& state, const std::string& tenant) {
  ABSL_ASSIGN_OR_RETURN(const std::string token, AddToken(state, tenant));
  std::cout << token << '\n';
  return absl::OkStatus();
}

int Main(int argc, char** argv) {
  ServerOptions options;
  options.state = DefaultStateFolder();
  BackendOptions backend;
  LogLevel log_level = LogLevel::kInfo;
  std::vector<std::string> hosts;
  std::string tenant;
  std::string probed;
  bool init_first = false;

  CLI::App app("Serves random numbers from a GPU or the CPU over gRPC.", "variate-server");
  app.set_version_flag("--version", VARIATE_VERSION);
  app.option_defaults()->always_capture_default();
  // So that a container's arguments can override its image's.
  app.option_defaults()->take_last();
  app.require_subcommand(0, 1);
  const auto add_state = [&](CLI::App& command) {
    command
        .add_option_function<std::vector<std::string>>(
            "--state", [&](const std::vector<std::string>& places) { SetState(places, options); },
            "The folder of the streams, access files and compiled programs; or a postgresql:// URL "
            "for the streams; or both, in turn")
        ->allow_extra_args(false)
        ->take_all()
        ->default_str(options.state);
  };
  const auto add_hosts = [&](CLI::App& command) {
    return command.add_option("--host", hosts, "A further name or address that clients will use")
        ->take_all();
  };
  CLI::App& init = *app.add_subcommand("init", "Make a certificate and a first token");
  add_state(init);
  add_hosts(init);
  CLI::App& token = *app.add_subcommand("token", "Add a token for a tenant, and print it");
  add_state(token);
  token.add_option("tenant", tenant, "The tenant's name")->required();
  CLI::App& probe = *app.add_subcommand("probe", "Exit with 0 if a server is healthy");
  probe.add_option("address", probed, "Its --health-listen")->required();

  app.add_option("--listen", options.listen, "HOST:PORT or unix:PATH");
  add_state(app);
  AddChoice(app, "--backend", "What makes the numbers", "auto",
            {{"auto", BackendChoice::kAuto},
             {"cuda", BackendChoice::kCuda},
             {"cpu", BackendChoice::kCpu}},
            backend.choice);
  app.add_option("--device", backend.device, "The GPU's number")->check(CLI::Range(0, 1023));
  app.add_option("--cpu-threads", backend.cpu_threads, "The CPU backend's threads; 0 for all")
      ->check(CLI::Range(0, 4096));
  app.add_option("--metrics-listen", options.metrics_listen, "HOST:PORT for Prometheus, or off");
  app.add_option("--health-listen", options.health_listen,
                 "HOST:PORT for plaintext probes, or off");
  AddChoice(app, "--log-level", "debug also logs each request", "info",
            {{"debug", LogLevel::kDebug},
             {"info", LogLevel::kInfo},
             {"warning", LogLevel::kWarning},
             {"error", LogLevel::kError}},
            log_level);
  AddSeconds(app, "--drain-seconds", options.drain_time, "Time for open calls after SIGTERM");
  AddSeconds(app, "--retry-window-seconds", options.limits.store.retry_window,
             "How long the answer to a request id is kept");
  AddSeconds(app, "--array-idle-seconds", options.limits.arrays.idle_time,
             "How long an array is kept without use")
      ->check(CLI::PositiveNumber);
  AddAccessOptions(app, options);
  // Both write the state folder's own file.
  for (CLI::App* command : {&init, &token}) command->excludes(app.get_option("--tokens"));
  CLI::Option* init_flag =
      app.add_flag("--init", init_first, "Do as `init` does, if nothing says who may call");
  add_hosts(app)->needs(init_flag);
  AddLimitOptions(app, options.limits);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? EXIT_SUCCESS : kBadUsage;
  }

  // The streams hold seeds, and a socket must be private from its first moment.
  umask(S_IRWXG | S_IRWXO);
  SetLogLevel(log_level);
  CaptureLibraryLogs();
  absl::Status status;
  if (init.parsed()) {
    status = Init(options.state, hosts);
  } else if (token.parsed()) {
    status = PrintNewToken(options.state, tenant);
  } else if (probe.parsed()) {
    status = ProbeHealth(probed);
  } else {
    backend.cache_folder = options.state + "/kernels";
    if (init_first) status = InitIfNeeded(options, hosts);
    if (status.ok()) status = Serve(options, backend);
  }
  if (status.ok()) return EXIT_SUCCESS;
  std::cerr << "variate-server: " << status.message() << '\n';
  return EXIT_FAILURE;
}

}  // namespace
}  // namespace variate::server

int main(int argc, char** argv) try {
  // Else a file could get the number of a closed standard stream, and the log with it.
  for (int each = 0; each <= STDERR_FILENO; ++each) {
    if (fcntl(each, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
  return variate::server::Main(argc, argv);
} catch (const std::exception& error) {
  std::cerr << "variate-server: " << error.what() << '\n';
  return EXIT_FAILURE;
}
