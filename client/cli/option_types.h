// The kinds of value that options take.
#ifndef VARIATE_CLIENT_CLI_OPTION_TYPES_H_
#define VARIATE_CLIENT_CLI_OPTION_TYPES_H_

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "CLI/CLI.hpp"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "client/cpp/whole_number.h"

namespace variate::cli {

// CLI11's own integers take no "1e9", and read "010" as octal.
template <typename T>
T ReadWhole(const std::string& option, const std::string& text, T low = 0) {
  const std::optional<T> number = client::ParseWholeNumber<T>(text);
  if (number && *number >= low) return *number;
  throw CLI::ValidationError(absl::StrCat(option.substr(option.find("--")), " ", text,
                                          " is not allowed: it must be a whole number from ", low,
                                          " to ", std::numeric_limits<T>::max()));
}

inline CLI::Option* AddText(CLI::App& app, const std::string& name, const std::string& help,
                            const std::function<void(const std::string&)>& store) {
  return app.add_option_function<std::string>(name, store, help);
}

inline CLI::Option* AddText(CLI::App& app, const std::string& name,
                            std::optional<std::string>& target, const std::string& help) {
  return AddText(app, name, help, [&target](const std::string& text) { target = text; });
}

template <typename T>
CLI::Option* AddWhole(CLI::App& app, const std::string& name, std::optional<T>& target,
                      const std::string& help) {
  const auto store = [&target, name](const std::string& text) {
    target = ReadWhole<T>(name, text);
  };
  return AddText(app, name, help, store)->type_name("N");
}

template <typename T>
CLI::Option* AddWhole(CLI::App& app, const std::string& name, T& target, const std::string& help,
                      std::type_identity_t<T> low = 0) {
  const auto store = [=, &target](const std::string& text) { target = ReadWhole(name, text, low); };
  return AddText(app, name, help, store)
      ->type_name("N")
      ->default_str(target == 0 ? "" : std::to_string(target));
}

inline CLI::Option* AddSeconds(CLI::App& app, const std::string& name, absl::Duration& target,
                               const std::string& help) {
  const auto store = [&target, name](const std::string& text) {
    double seconds = 0;
    if (!absl::SimpleAtod(text, &seconds) || !(seconds >= 0)) {
      throw CLI::ValidationError(
          absl::StrCat(name, " ", text, " is not allowed: it must be 0 or more seconds"));
    }
    target = absl::Seconds(seconds);
  };
  return AddText(app, name, help, store)
      ->type_name("SECONDS")
      ->default_str(absl::StrCat(absl::ToDoubleSeconds(target)));
}

inline CLI::Option* AddList(CLI::App& app, const std::string& name, const std::string& help,
                            const std::function<void(const std::vector<std::string>&)>& store) {
  return app.add_option_function<std::vector<std::string>>(name, store, help)
      ->delimiter(',')
      ->allow_extra_args(false);
}

inline CLI::Option* AddList(CLI::App& app, const std::string& name,
                            std::vector<std::string>& target, const std::string& help) {
  return AddList(app, name, help, [&target](const auto& items) { target = items; });
}

inline CLI::Option* AddList(CLI::App& app, const std::string& name, std::vector<uint64_t>& target,
                            const std::string& help) {
  return AddList(app, name, help,
                 [&target, name](const auto& items) {
                   target.clear();
                   for (const auto& item : items) target.push_back(ReadWhole<uint64_t>(name, item));
                 })
      ->type_name("N");
}

}  // namespace variate::cli

#endif  // VARIATE_CLIENT_CLI_OPTION_TYPES_H_
