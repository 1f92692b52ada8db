#include "tests/end_to_end/workspace.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <thread>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"

namespace variate::testing {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> EnvironmentOf(const Workspace& workspace) {
  const fs::path programs = fs::read_symlink("/proc/self/exe").parent_path();
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (text.starts_with("PATH=")) {
      entries.push_back(absl::StrCat("PATH=", programs.string(), ":", text.substr(5)));
    } else if (!text.starts_with("VARIATE_")) {
      entries.emplace_back(text);
    }
  }
  for (const auto& [name, value] : workspace.environment) {
    entries.push_back(absl::StrCat(name, "=", value));
  }
  return entries;
}

}  // namespace

Workspace::Workspace() {
  std::string pattern = fs::temp_directory_path() / "variate-XXXXXX";
  PCHECK(mkdtemp(pattern.data()) != nullptr);
  folder_ = pattern;
}

Workspace::~Workspace() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

std::string Workspace::Read(std::string_view name) const {
  std::ostringstream contents;
  contents << std::ifstream(PathOf(name)).rdbuf();
  return std::move(contents).str();
}

void Workspace::Write(std::string_view name, std::string_view contents) const {
  std::ofstream(PathOf(name)) << contents;
}

std::vector<std::string> Workspace::List() const {
  std::vector<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
    if (std::string name = entry.path().filename(); !name.starts_with('.')) names.push_back(name);
  }
  std::ranges::sort(names);
  return names;
}

void Workspace::LinkExamples() const {
  fs::create_directory(folder_ / "client");
  fs::create_directory_symlink(fs::absolute("client/examples"), folder_ / "client/examples");
}

Outcome Workspace::Run(const std::string& command) const { return Process(*this, command).Wait(); }

Process::Process(const Workspace& workspace, const std::string& command) : workspace_(workspace) {
  static std::atomic<int> processes = 0;
  log_ = absl::StrCat(".process-", processes++);
  const std::string folder = workspace.PathOf("");
  const std::string script =
      absl::StrCat("exec </dev/null >", log_, ".out 2>", log_, ".err\n", command);
  std::vector<std::string> entries = EnvironmentOf(workspace);
  std::vector<char*> environment(entries.size() + 1);
  std::ranges::transform(entries, environment.begin(),
                         [](std::string& text) { return text.data(); });

  pid_ = fork();
  PCHECK(pid_ >= 0);
  if (pid_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    // A shell's background jobs inherit an ignored SIGINT.
    std::signal(SIGINT, SIG_DFL);
    if (chdir(folder.c_str()) == 0) {
      execle("/bin/bash", "bash", "-eo", "pipefail", "-c", script.c_str(), nullptr,
             environment.data());
    }
    _exit(EXIT_FAILURE);
  }
}

Process::~Process() { Stop(SIGKILL); }

bool Process::HasEnded() {
  Reap(WNOHANG);
  return outcome_.has_value();
}

Outcome Process::Wait() {
  Reap(0);
  return outcome_.value_or(Outcome{.status = -1, .out = {}, .err = "wait4 failed"});
}

Outcome Process::Stop(int signal) {
  if (!outcome_) kill(pid_, signal);
  return Wait();
}

void Process::Reap(int flags) {
  int status = 0;
  rusage usage = {};
  if (outcome_ || wait4(pid_, &status, flags, &usage) != pid_) return;
  outcome_ = {.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
              .out = out(),
              .err = workspace_.Read(log_ + ".err"),
              .peak_bytes = static_cast<uint64_t>(usage.ru_maxrss) << 10};
}

bool Eventually(const std::function<bool()>& condition) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > end) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return true;
}

}  // namespace variate::testing
