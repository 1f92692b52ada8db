// Runs the built programs as a user would, in a folder of their own.
#ifndef VARIATE_TESTS_END_TO_END_WORKSPACE_H_
#define VARIATE_TESTS_END_TO_END_WORKSPACE_H_

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

namespace variate::testing {

struct Outcome {
  // The exit status, or 128 plus the signal.
  int status = 0;
  std::string out;
  std::string err;
  uint64_t peak_bytes = 0;

  friend std::ostream& operator<<(std::ostream& stream, const Outcome& outcome) {
    return stream << "status " << outcome.status << ", stderr: " << outcome.err;
  }
};

// A temporary folder, removed at the end.
class Workspace {
 public:
  Workspace();
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace();

  std::string PathOf(std::string_view name) const { return folder_ / name; }
  std::string Read(std::string_view name) const;
  void Write(std::string_view name, std::string_view contents) const;
  // The names in the folder, sorted, without those that start with a dot.
  std::vector<std::string> List() const;
  // Makes client/examples/ reachable as it is from the repository's root, where the tests run.
  void LinkExamples() const;

  // Runs a line of bash to its end.
  Outcome Run(const std::string& command) const;

  // Added to the commands' environment, which inherits no other variable of Variate's.
  std::map<std::string, std::string> environment;

 private:
  std::filesystem::path folder_;
};

// A line of bash, run in the workspace with the programs beside this one first on the PATH. Start
// it with `exec` for signals to reach the program. It is killed if it outlives this object or the
// thread that made it.
class Process {
 public:
  Process(const Workspace& workspace, const std::string& command);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }
  // So far.
  std::string out() const { return workspace_.Read(log_ + ".out"); }
  bool HasEnded();
  Outcome Wait();
  Outcome Stop(int signal);

 private:
  void Reap(int flags);

  const Workspace& workspace_;
  std::string log_;
  pid_t pid_;
  std::optional<Outcome> outcome_;
};

// Polls `condition`. Returns false if it stays false for a minute.
[[nodiscard]] bool Eventually(const std::function<bool()>& condition);

}  // namespace variate::testing

#endif  // VARIATE_TESTS_END_TO_END_WORKSPACE_H_
