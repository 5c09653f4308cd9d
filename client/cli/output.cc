#include "client/cli/output.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/ascii.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/cli/terminal.h"
#include "client/cli/values.h"

namespace akin::cli {
namespace {

namespace fs = std::filesystem;

// A device or a pipe, such as /dev/null, is written to and not replaced.
bool IsSpecial(const fs::path& path) {
  std::error_code absent;
  return fs::is_other(path, absent);
}

// The file itself, and not a link to it.
fs::path Target(const fs::path& path) {
  std::error_code error;
  const fs::path target = fs::weakly_canonical(path, error);
  return error ? path : target;
}

fs::path Sibling(const fs::path& target) { return target.parent_path() / (".akin-" + client::NewRequestId()); }

absl::StatusOr<client::Descriptor> CreateFor(const std::string& path, const fs::path& temporary) {
  const int number = open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (number < 0) return client::SystemError("write " + path);
  struct stat replaced{};
  if (stat(path.c_str(), &replaced) == 0) fchmod(number, replaced.st_mode & 0777);
  return client::Descriptor(number);
}

Sink SinkTo(const client::Descriptor& file, const std::string& path) {
  return [&file, &path](std::string_view bytes) { return client::WriteAll(file, bytes, path); };
}

absl::Status WriteStandardOutput(const std::function<absl::Status(const Sink&)>& produce) {
  const bool on_terminal = isatty(STDOUT_FILENO) != 0;
  std::string unfinished;  // A chunk may end inside a character.
  return produce([&](std::string_view bytes) {
    if (on_terminal) {
      unfinished += bytes;
      const size_t whole = unfinished.rfind('\n') + 1;
      PrintRaw(Printable(unfinished.substr(0, whole)));
      unfinished.erase(0, whole);
    } else {
      PrintRaw(bytes);
    }
    return std::ferror(stdout) == 0 ? absl::OkStatus() : client::SystemError("write to standard output");
  });
}

std::string Extension(const std::string& path) { return absl::AsciiStrToLower(fs::path(path).extension().string()); }

}  // namespace

absl::Status CheckWritable(const std::string& path, const std::vector<client::File>& inputs) {
  if (path.empty() || path == "-" || IsSpecial(path)) return absl::OkStatus();
  std::error_code absent;
  if (fs::is_directory(path, absent))
    return absl::InvalidArgumentError(path + " is a directory. Name a file to write.");
  for (const client::File& input : inputs) {
    if (fs::equivalent(path, input.path == "-" ? "/dev/stdin" : input.path, absent)) {
      return absl::InvalidArgumentError(path + " is an input of this command. Write to another file.");
    }
  }
  if (access(path.c_str(), W_OK) != 0 && errno != ENOENT) return client::SystemError("write " + path);
  const fs::path probe = Sibling(Target(path));
  RETURN_IF_ERROR(CreateFor(path, probe).status());
  unlink(probe.c_str());
  return absl::OkStatus();
}

absl::Status CheckPlotWritable(const std::string& path, const std::vector<client::File>& inputs) {
  if (path.empty() || Extension(path) == ".svg") return CheckWritable(path, inputs);
  return absl::InvalidArgumentError("--plot needs a file whose name ends in .svg.");
}

absl::Status WriteFile(const std::string& path, const std::function<absl::Status(const Sink&)>& produce) {
  if (path == "-") return WriteStandardOutput(produce);
  if (IsSpecial(path)) {
    ASSIGN_OR_RETURN(const client::Descriptor file, client::Descriptor::Open(path, O_WRONLY));
    return produce(SinkTo(file, path));
  }
  const fs::path target = Target(path);
  const fs::path temporary = Sibling(target);
  ASSIGN_OR_RETURN(const client::Descriptor file, CreateFor(path, temporary));
  const absl::Cleanup remove = [&] { unlink(temporary.c_str()); };
  RETURN_IF_ERROR(produce(SinkTo(file, path)));
  if (fdatasync(file.number()) != 0 || rename(temporary.c_str(), target.c_str()) != 0) {
    return client::SystemError("write " + path);
  }
  return absl::OkStatus();
}

void OutFlags::Declare(const Command& command, Extras extras) {
  const Command group = command.Under("Output");
  group.Text("--out FILE", "Write a .csv or .jsonl file; - is standard output", path);
  group.Field("--out-format csv|jsonl", "The format, if the file's name does not say", request, "format");
  if (extras == Extras::kNone) return;
  group.Field("--with-codes", "Add each row's code, memberships and reconstruction error", request, "codes");
  if (extras == Extras::kCodes) return;
  group.Field("--with-columns", "Add the dataset's own columns", request, "original_columns");
  group.Field("--with-silhouette", "Add each row's silhouette", request, "silhouettes");
}

absl::Status OutFlags::Check(const std::vector<client::File>& inputs) const {
  RETURN_IF_ERROR(CheckWritable(path, inputs));
  if (path.empty() && request.ByteSizeLong() > 0)
    return absl::InvalidArgumentError("Name the file to write with --out.");
  const std::string extension = Extension(path);
  if (Format() != v1::EXPORT_FORMAT_UNSPECIFIED || extension.empty() || extension == ".csv") return absl::OkStatus();
  return absl::InvalidArgumentError(
      fmt::format("Cannot write {}. End its name in .csv or .jsonl, or pass --out-format.", path));
}

v1::ExportFormat OutFlags::Format() const {
  const bool named_jsonl = Extension(path) == ".jsonl" || Extension(path) == ".ndjson";
  return request.format() == v1::EXPORT_FORMAT_UNSPECIFIED && named_jsonl ? v1::EXPORT_FORMAT_JSONL : request.format();
}

absl::Status OutFlags::Export(Session& session, const std::string& result) const {
  if (path.empty()) return absl::OkStatus();
  v1::ExportResultRequest wanted = request;
  wanted.set_name(result);
  wanted.set_format(Format());
  return WriteFile(path, [&](const Sink& sink) { return session.results().Export(wanted, sink); });
}

std::vector<std::string> OutFlags::Words() const {
  std::vector<std::string> words;
  if (!path.empty()) words = {"--out", path};
  if (request.format() != v1::EXPORT_FORMAT_UNSPECIFIED)
    words.insert(words.end(), {"--out-format", EnumWord(request.format())});
  if (request.original_columns()) words.emplace_back("--with-columns");
  if (request.silhouettes()) words.emplace_back("--with-silhouette");
  if (request.codes()) words.emplace_back("--with-codes");
  return words;
}

}  // namespace akin::cli
