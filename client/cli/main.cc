// The grammar of the `variate` command.
#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <exception>
#include <functional>
#include <string>
#include <vector>

#include "CLI/CLI.hpp"
#include "absl/log/globals.h"
#include "absl/log/initialize.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "client/cli/check_command.h"
#include "client/cli/commands.h"
#include "client/cli/failure.h"
#include "client/cli/mcmc_options.h"
#include "client/cli/option_types.h"
#include "client/cli/reduce_arguments.h"
#include "client/cli/terminal.h"
#include "variate/client/source.h"

namespace variate::cli {
namespace {

constexpr int kFailed = 1;
constexpr int kBadUsage = 2;
constexpr int kNotConverged = 4;

using Action = std::function<absl::Status()>;

class Grammar {
 public:
  Grammar() {
    app_.set_version_flag("--version", VARIATE_VERSION);
    app_.fallthrough();
    app_.require_subcommand(0, 1);
    app_.failure_message([](const CLI::App*, const CLI::Error& error) {
      // Some of the parser's messages name the program themselves.
      const std::string_view cause = absl::StripPrefix(error.what(), "variate: ");
      return absl::StrCat("variate: ", Printable(cause), "\nRun with --help for usage.\n");
    });
    AddGlobalOptions();
    AddCommand(app_, "info", "Describe the server and its device", [&] { return Info(context_); });
    AddSample();
    AddReduce();
    AddCheck();
    AddMcmc();
    AddProgramCommands();
    AddArrayCommands();
    AddStreamCommands();
    AddJobCommands();
    AddBench();
  }

  // Returns the exit status.
  int Run(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? 0 : kBadUsage;
    }
    if (!action_) {
      std::fputs(app_.help().c_str(), stderr);
      return kBadUsage;
    }
    absl::Status status = action_();
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
      status.Update(absl::ErrnoToStatus(errno == 0 ? EIO : errno, "cannot write the output"));
    }
    if (status.ok()) return converged_ ? 0 : kNotConverged;
    PrintFailure(status, program_);
    return kFailed;
  }

 private:
  CLI::App& AddCommand(CLI::App& parent, const std::string& name, const std::string& help,
                       const Action& action) {
    return *parent.add_subcommand(name, help)->callback([this, action] { action_ = action; });
  }

  void AddGlobalOptions() {
    client::ClientOptions& client = context_.client;
    app_.add_option("--server", client.server, "HOST:PORT or unix:PATH; or VARIATE_SERVER")
        ->capture_default_str();
    app_.add_flag("--json", context_.json, "Print one JSON object");
    app_.add_flag("--tls", client.tls, "Use TLS with the system's authorities; or VARIATE_TLS=1");
    app_.add_option("--tls-ca", client.tls_ca_file, "The PEM file to trust; or VARIATE_TLS_CA");
    app_.add_option("--tls-cert", client.tls_cert_file, "For mutual TLS; or VARIATE_TLS_CERT");
    app_.add_option("--tls-key", client.tls_key_file, "For mutual TLS; or VARIATE_TLS_KEY");
    app_.add_option("--token-file", client.token_file,
                    "Holds the bearer token; or VARIATE_TOKEN_FILE, or the token in VARIATE_TOKEN");
    AddSeconds(app_, "--wait", client.wait_for_server, "Wait for a server that is not up yet");
    AddSeconds(app_, "--retry-for", client.retry_for, "Wait for a server that went away");
    AddWhole(app_, "--connections", client.connections, "The most connections to open", 1);
    AddWhole(app_, "--piece-bytes", client.piece_bytes,
             "The pieces in which a large draw is fetched");
  }

  void AddSourceOptions(
      CLI::App& command, SourceArguments& source,
      const std::string& words = "A distribution, and each parameter as NAME=VALUE") {
    command.footer(
        absl::StrCat("Distributions: ", absl::StrJoin(client::DescribeDistributions(), "; "), "."));
    command.add_option("source", source.words, words);
    command.add_option("--dtype", source.dtype, "float32, float64, int32, int64, uint32 or uint64");
    CLI::Option* program =
        AddText(command, "--program", "A .vc file, in place of a distribution",
                [&](const std::string& path) { source.program = program_ = path; });
    AddList(command, "--select", source.select, "The program's outputs. Default: all")
        ->needs(program);
    AddList(command, "--bind", source.bind, "INPUT=ARRAY. Default: the array of the input's name")
        ->needs(program);
    command.add_flag("--inversion", source.inversion, "Draw by the inverse distribution function");
    AddWhole(command, "--dimensions", source.dimensions, "Makes a sample a Sobol point")
        ->excludes(program);
  }

  static void AddRangeOptions(CLI::App& command, DrawArguments& draw) {
    AddWhole(command, "-n,--count", draw.count,
             "The samples, such as 1e9. Default for a program: the rows of its first input");
    AddOriginOptions(command, draw);
  }

  static void AddOriginOptions(CLI::App& command, DrawArguments& draw) {
    CLI::Option* stream =
        AddText(command, "--stream", draw.stream, "Draw this stream's next range");
    AddWhole(command, "--seed", draw.seed, "Default: a new one")->excludes(stream);
    command
        .add_option("--engine", draw.engine,
                    "philox (the default), xorwow, sobol or scrambled_sobol")
        ->excludes(stream);
    AddWhole(command, "--subsequence", draw.subsequence, "Default: 0")->excludes(stream);
    CLI::Option* offset =
        AddWhole(command, "--offset", draw.offset, "Start here; a stream then does not move");
    AddWhole(command, "--expected-offset", draw.expected_offset, "Fail unless the stream is here")
        ->needs(stream)
        ->excludes(offset);
  }

  void AddDrawOptions(CLI::App& command, DrawArguments& draw) {
    AddSourceOptions(command, draw.source);
    AddRangeOptions(command, draw);
    AddText(command, "--from-array", draw.source.array, "Read this array on the server")
        ->excludes("--program", "--stream", "--seed", "--engine", "--subsequence", "--inversion",
                   "--dimensions");
    command.add_flag("--plot", draw.plot, "Draw a histogram beside the exact probabilities");
  }

  static void AddOutputOptions(CLI::App& command, auto& arguments) {
    AddText(command, "-o,--output", arguments.output, "A .npy, .csv, .txt, .raw or .bin file");
    command.add_option("--format", arguments.format, "text, csv, npy, raw or json");
  }

  void AddSample() {
    CLI::App& command =
        AddCommand(app_, "sample", "Draw values", [&] { return Sample(context_, sample_); });
    AddDrawOptions(command, sample_.draw);
    AddOutputOptions(command, sample_);
    AddWhole(command, "--bins", sample_.bins, "The most bins of the plot", 1)->needs("--plot");
  }

  void AddReduce() {
    CLI::App& command = AddCommand(app_, "reduce", "Summarise values on the server",
                                   [&] { return Reduce(context_, reduce_); });
    AddDrawOptions(command, reduce_.draw);
    AddText(command, "--input", reduce_.input,
            "A text table or a .npy file, or - for standard input")
        ->excludes("source", "--program", "--from-array", "--stream", "--seed", "--engine",
                   "--subsequence", "--plot");
    AddTableOptions(command, reduce_.table);
    command.get_option("--column")->needs("--input");
    AddList(
        command, "--stat", reduce_.statistics,
        "Of sum, mean, variance, min, max, std, stderr, product, argmin, argmax, count_nonzero, "
        "skewness, kurtosis, logsumexp, median, quantile, lower_tail_mean and upper_tail_mean. "
        "Default: the first five");
    AddWhole(command, "--ddof", reduce_.ddof, "What a variance takes off the count. Default: 0");
    AddList(command, "--quantile", reduce_.probabilities,
            "The probabilities of quantiles and tail means");
    CLI::Option* histogram = AddText(command, "--histogram", reduce_.histogram, "BINS:LOW:HIGH");
    AddList(command, "--edges", reduce_.edges, "The edges of a histogram's bins")
        ->excludes(histogram);
    command.add_flag("--covariance", reduce_.covariance,
                     "Of a sample's numbers, or a table's columns");

    AddList(command, "--shape", reduce_.shape, "ROWS,LENGTH: lays the values out in rows")
        ->excludes("--count");
    command.add_flag("--by-row", reduce_.by_row, "A result for each row");
    command.add_flag("--by-column", reduce_.by_column, "A result for each column")
        ->excludes("--by-row");
    command.add_flag("--whole", reduce_.whole, "One result for all of a table")
        ->excludes("--by-row", "--by-column");
    AddText(command, "--offsets", reduce_.offsets,
            "FILE: a result for each span between two offsets")
        ->excludes("--by-row", "--by-column", "--whole");
    AddList(command, "--into", reduce_.into, "Keep each statistic of the segments in an array");

    AddText(command, "--transform", reduce_.transform, "An expression of x, index, row and column");
    command
        .add_option("--array", reduce_.arrays,
                    "NAME=FILE, NAME=FILE:COLUMN or NAME=@ARRAY, for the transform or the program")
        ->allow_extra_args(false);
    AddText(command, "--dot", reduce_.dot, "FILE: multiply the values by its numbers")
        ->excludes("--transform");
    AddText(command, "--target-stderr", reduce_.target_stderr, "Stop at this standard error");
    AddWhole(command, "--scrambles", reduce_.scrambles,
             "Take the error from so many scrambles of Sobol points");
    command.get_option("--plot")->needs(histogram)->excludes("--by-row", "--by-column", "--offsets",
                                                             "--transform", "--dot");
  }

  static void AddTableOptions(CLI::App& command, TableOptions& table) {
    AddList(command, "--column", table.columns, "Read these columns, by name or by number from 1")
        ->delimiter(0);
    AddText(command, "--decimal", "comma or point. Default: what the file shows",
            [&](const std::string& mark) { table.decimal_mark = mark == "comma" ? ',' : '.'; })
        ->check(CLI::IsMember({"comma", "point"}));
  }

  void AddCheck() {
    CLI::App& command = AddCommand(app_, "check", "Test whether numbers come from a distribution",
                                   [&] { return Check(context_, check_); });
    AddDrawOptions(command, check_.draw);
    command.get_option("--count")->description("Default: 1e6, or all of a file or an array");
    command.get_option("--plot")->description("The plot is always drawn");
    AddText(command, "--against", check_.against,
            "Such as 'normal scale=2'. Default: the distribution named, or uniform");
    AddText(command, "--input", check_.input,
            "A text table or a .npy file, or - for standard input")
        ->excludes("--program", "--from-array", "--stream", "--seed", "--engine", "--subsequence",
                   "--offset", "--inversion", "--dimensions");
    AddTableOptions(command, check_.table);
  }

  void AddMcmc() {
    CLI::App& command = AddCommand(app_, "mcmc", "Sample a Bayesian model's posterior", [&] {
      program_ = mcmc_.model;
      const absl::StatusOr<bool> converged = Mcmc(context_, mcmc_);
      converged_ = converged.value_or(false);
      return converged.status();
    });
    AddMcmcOptions(command, mcmc_);
    AddTableOptions(command, mcmc_.table);
    AddOriginOptions(command, mcmc_.draw);
  }

  void AddProgramCommands() {
    CLI::App& group = *app_.add_subcommand("program", "Work with programs")->require_subcommand(1);
    AddCommand(group, "check", "Show a program's parameters, inputs and outputs, or its error",
               [&] { return CheckProgram(context_, program_); })
        .add_option("file", program_, "A .vc file")
        ->required();
  }

  void AddArrayCommands() {
    CLI::App& group =
        *app_.add_subcommand("array", "Keep arrays on the server")->require_subcommand(1);
    const auto add_named = [&](const char* name, const char* help, auto* run) -> CLI::App& {
      CLI::App& command =
          AddCommand(group, name, help, [this, run] { return run(context_, array_); });
      command.add_option("name", array_.name, "The array")->required();
      return command;
    };
    CLI::App& upload = add_named("upload", "Create or replace an array from a file", UploadArray);
    upload.add_option("file", array_.input, "A .npy file or a table, or - for standard input")
        ->required();
    upload.add_option("--dtype", array_.dtype,
                      "Of a table. Default: int64 or float64, as it shows");
    AddTableOptions(upload, array_.table);
    AddOutputOptions(add_named("download", "Write an array's values", DownloadArray), array_);
    CLI::App& fill = AddCommand(group, "fill", "Create or replace arrays from a source",
                                [&] { return FillArrays(context_, fill_); });
    CLI::App& multiply =
        AddCommand(group, "multiply", "Create or replace an array from the product of two",
                   [&] { return MultiplyArrays(context_, product_); });
    multiply.add_option("left", product_.left, "A matrix of float32 or float64")->required();
    multiply.add_option("right", product_.right, "Another of the same dtype")->required();
    multiply.add_option("--into", product_.into, "The array for the product")->required();
    multiply.add_flag("--transpose-left", product_.transpose_left, "Take the first's transpose");
    multiply.add_flag("--transpose-right", product_.transpose_right, "Take the second's transpose");
    add_named("get", "Show an array's dtype, shape and version", GetArray);
    AddCommand(group, "list", "List the arrays", [&] { return ListArrays(context_, array_); });
    add_named("delete", "Delete an array", DeleteArray);

    AddSourceOptions(fill, fill_.draw.source,
                     "The array and a distribution, and each parameter as NAME=VALUE");
    AddRangeOptions(fill, fill_.draw);
    AddList(fill, "--shape", fill_.shape, "The sizes of the axes, such as 1000,3")
        ->excludes("--count");
    AddList(fill, "--into", fill_.into, "OUTPUT=ARRAY. Default: the array of the output's name")
        ->needs("--program");
    AddWhole(fill, "--repeat", fill_.repeat, "Run it this often, each time on the next range", 1)
        ->needs("--program");
  }

  void AddStreamCommands() {
    CLI::App& group = *app_.add_subcommand("stream", "Keep named streams")->require_subcommand(1);
    const auto add = [&](const char* name, const char* help, auto* run) -> CLI::App& {
      return AddCommand(group, name, help, [this, run] { return run(context_, stream_); });
    };
    const auto add_with_id = [&](const char* name, const char* help, auto* run) -> CLI::App& {
      CLI::App& command = add(name, help, run);
      command.add_option("id", stream_.id, "The stream")->required();
      return command;
    };
    CLI::App& create = add_with_id("create", "Create a stream at offset 0", CreateStream);
    add_with_id("get", "Show a stream", GetStream);
    CLI::App& list = add("list", "List the streams", ListStreams);
    CLI::App& seek = add_with_id("seek", "Move a stream to an offset", SeekStream);
    CLI::App& reseed = add_with_id("reseed", "Start again from a new seed", ReseedStream);
    CLI::App& reserve = add_with_id("reserve", "Take a range without drawing it", ReserveRange);
    add_with_id("delete", "Delete a stream", DeleteStream);
    add_with_id("accept-version", "Go on under the server's values version", AcceptValuesVersion);
    CLI::App& save = add("export", "Write the streams as JSON", ExportStreams);
    CLI::App& restore = add("import", "Restore streams from an export", ImportStreams);

    for (CLI::App* command : {&create, &reseed}) {
      AddWhole(*command, "--seed", stream_.seed, "Default: a new one");
      AddWhole(*command, "--subsequence", stream_.subsequence, "One of the seed's sequences");
    }
    for (CLI::App* command : {&create, &reseed, &restore}) {
      command->add_flag("--allow-duplicate-seed", stream_.allow_duplicate_seed,
                        "Allow the same numbers as another stream");
    }
    for (CLI::App* command : {&list, &save}) {
      command->add_option("--prefix", stream_.prefix, "Only ids that start with this");
    }
    create.add_option("--engine", stream_.engine, "Default: philox, or the parent's");
    CLI::Option* parent = AddText(create, "--parent", stream_.parent, "Make it a child of this");
    parent->needs(AddWhole(create, "--child", stream_.child, "The child's number")->needs(parent));
    create.add_flag("--allow-existing", stream_.allow_existing, "Keep a matching stream as it is");
    AddWhole(seek, "offset,--offset", stream_.offset, "Of the next sample")->required();
    AddWhole(reserve, "count,--count", stream_.count, "The samples")->required();
    AddWhole(reserve, "--expected-offset", stream_.expected_offset, "Fail unless it starts here");
    AddText(save, "-o,--output", stream_.output, "Default: standard output");
    restore.add_option("file", stream_.input, "The export, or - for standard input")->required();
    AddWhole(restore, "--skip-ahead", stream_.skip_ahead,
             "Add this to every offset, to pass ranges issued since the export");
    restore.add_flag("--allow-rewind", stream_.allow_rewind, "Let offsets fall and seeds change");
    restore.add_flag("--dry-run", stream_.dry_run, "Check the file and change nothing");
  }

  void AddJobCommands() {
    CLI::App& group = *app_.add_subcommand("jobs", "Watch running jobs")->require_subcommand(1);
    AddCommand(group, "list", "List the running jobs", [&] { return ListJobs(context_); });
    CLI::App& cancel =
        AddCommand(group, "cancel", "End a job", [&] { return CancelJob(context_, job_); });
    AddWhole(cancel, "id,--id", job_, "From `jobs list`")->required();
  }

  void AddBench() {
    CLI::App& command = AddCommand(app_, "bench", "Load the server and report its speed",
                                   [&] { return Bench(context_, bench_); });
    AddSourceOptions(command, bench_.source, "A distribution and its parameters. Default: normal");
    AddWhole(command, "--clients", bench_.clients, "Clients, each with its own connections", 1);
    AddWhole(command, "--callers", bench_.callers, "Threads on each client", 1);
    AddWhole(command, "--in-flight", bench_.in_flight, "Draws that a caller starts at once", 1);
    AddList(command, "-n,--count", bench_.counts, "The sizes of the requests")->default_str("256");
    AddList(command, "--mix", bench_.mix,
            "Of seeded, stream and reduce, each with an optional =WEIGHT")
        ->default_str("seeded");
    AddWhole(command, "--streams", bench_.streams, "The temporary streams to draw on", 1);
    AddSeconds(command, "--seconds", bench_.duration, "How long to measure");
    command.add_flag("--no-merge", bench_.no_merge, "Make each small draw a call of its own");
    command.add_flag("--no-poll", bench_.no_poll, "Sleep until each reply");
  }

  CLI::App app_{"Reproducible random numbers from a Variate server.", "variate"};
  Context context_ = {.client = client::ClientOptions::FromEnvironment()};
  SampleArguments sample_;
  ReduceArguments reduce_;
  CheckArguments check_;
  client::MatrixProduct product_;
  FillArguments fill_;
  ArrayArguments array_;
  StreamArguments stream_;
  BenchArguments bench_;
  uint64_t job_ = 0;
  // The path of the program that the command names.
  std::string program_;
  Action action_;
  McmcArguments mcmc_;
  bool converged_ = true;
};

}  // namespace
}  // namespace variate::cli

int main(int argc, char** argv) {
  // Else a file could get the number of a closed standard stream, and the messages with it.
  for (int each = 0; each <= STDERR_FILENO; ++each) {
    if (fcntl(each, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
  // gRPC also logs what it returns as a status.
  absl::InitializeLog();
  absl::SetStderrThreshold(absl::LogSeverity::kFatal);
  try {
    return variate::cli::Grammar().Run(argc, argv);
  } catch (const std::exception& error) {
    variate::cli::PrintNote(absl::StrCat("variate: ", error.what()));
    return variate::cli::kFailed;
  }
}
