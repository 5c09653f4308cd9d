#include "client/cli/command.h"

#include <CLI/CLI.hpp>

#include "client/cli/terminal.h"
#include "client/cli/values.h"

namespace akin::cli {
namespace {

absl::Status CheckNotEmpty(const std::string& value) {
  return value.empty() ? absl::InvalidArgumentError("the value is empty") : absl::OkStatus();
}

}  // namespace

std::optional<int> Command::Parse(int argc, char** argv, void (*declare)(const Command&), Invocation& invocation) {
  CLI::App app("Akin clusters data, and asks the few questions that make the clusters the ones you mean.", "akin");
  app.set_version_flag("--version", "akin " AKIN_VERSION);
  app.get_formatter()->column_width(32);
  app.require_subcommand(0, 1);
  const Command root(&app, &invocation);
  declare(root);
  root.DeclareLocation();
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& success) {
    return app.exit(success);
  } catch (const CLI::ParseError& error) {
    Notice(fmt::format("akin: {}\nRun it with --help to see its flags.", error.what()));
    return 2;
  }
  if (invocation.action) return std::nullopt;
  Notice(app.help());
  return 2;
}

Command Command::Family(const std::string& name, const std::string& summary) const {
  Command family(app_->add_subcommand(name, summary)->require_subcommand(0, 1), invocation_);
  family.DeclareLocation();
  return family;
}

Command Command::Leaf(const std::string& name, const std::string& summary, Action action) const {
  CLI::App* leaf = app_->add_subcommand(name, summary);
  leaf->callback([invocation = invocation_, action = std::move(action)] { invocation->action = action; });
  return {leaf, invocation_};
}

void Command::DeclareLocation() const {
  const Command place = Under("Server");
  place.Text("--server ADDRESS", "Use the service at HOST:PORT, not a private one", invocation_->location.address);
  place.Text("--data-dir DIR", "The private server's data (default: ~/.local/share/akin)",
             invocation_->location.data_dir);
  place.Text("--token-file FILE", "Your token (default with --server: $AKIN_TOKEN)", invocation_->location.token_file);
  client::TlsOptions& tls = invocation_->location.tls;
  const auto into = [](std::filesystem::path& path) {
    return [&path](const std::string& text) {
      path = text;
      return CheckNotEmpty(text);
    };
  };
  place.Switch("--tls", "Use TLS, and trust the system's authorities", tls.enabled);
  place.Once("--tls-ca FILE", "Use TLS, and trust these authorities", into(tls.authority));
  place.Once("--tls-cert FILE", "Your certificate, for mutual TLS", into(tls.certificate));
  place.Once("--tls-key FILE", "Its private key", into(tls.key));
}

Command Command::Under(std::string heading) const {
  Command copy = *this;
  copy.heading_ = std::move(heading);
  return copy;
}

void Command::Declare(const std::string& flag, const std::string& help, bool repeated, const Parser& parse) const {
  const size_t space = flag.find(' ');
  const std::string name = flag.substr(0, space);
  const auto take = [name, parse](const CLI::results_t& values) {
    for (const std::string& value : values) {
      const absl::Status status = parse(value);
      if (!status.ok()) throw CLI::ValidationError(name, std::string(status.message()));
    }
    return true;
  };
  CLI::Option* option = app_->add_option(name, take, help)->group(heading_);
  if (repeated) option->take_all();
  if (space != std::string::npos) {
    option->type_name(flag.substr(space + 1));
  } else {
    option->required();
    if (repeated) option->expected(1, -1)->allow_extra_args();
  }
}

void Command::Once(const std::string& flag, const std::string& help, const Parser& parse) const {
  Declare(flag, help, /*repeated=*/false, parse);
}

void Command::Repeated(const std::string& flag, const std::string& help, const Parser& parse) const {
  Declare(flag, help, /*repeated=*/true, parse);
}

void Command::Switch(const std::string& flag, const std::string& help, bool& value) const {
  app_->add_flag_callback(flag, [&value] { value = true; }, help)->group(heading_);
}

void Command::Text(const std::string& flag, const std::string& help, std::string& value) const {
  Once(flag, help, [&value](const std::string& text) {
    value = text;
    return CheckNotEmpty(text);
  });
}

void Command::Texts(const std::string& flag, const std::string& help, std::vector<std::string>& values) const {
  Repeated(flag, help, [&values](const std::string& text) {
    values.push_back(text);
    return absl::OkStatus();
  });
}

void Command::Count(const std::string& flag, const std::string& help, int64_t& value, int64_t least) const {
  Once(flag, help, [&value, least](const std::string& text) -> absl::Status {
    ASSIGN_OR_RETURN(value, ParseCount(text, least));
    return absl::OkStatus();
  });
}

void Command::Field(const std::string& flag, const std::string& help, google::protobuf::Message& message,
                    const std::string& field) const {
  const google::protobuf::FieldDescriptor* descriptor = message.GetDescriptor()->FindFieldByName(field);
  if (descriptor == nullptr) throw std::logic_error("no field " + field);
  const auto set = [&message, descriptor](const std::string& text) { return SetField(message, *descriptor, text); };
  if (flag.starts_with('-') && flag.find(' ') == std::string::npos) {
    app_->add_flag_callback(flag, [set] { set("yes").IgnoreError(); }, help)->group(heading_);
  } else {
    Declare(flag, help, descriptor->is_repeated(), set);
  }
}

}  // namespace akin::cli
