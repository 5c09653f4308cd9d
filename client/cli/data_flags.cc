#include "client/cli/data_flags.h"

#include "client/cli/terminal.h"
#include "client/cli/values.h"

namespace akin::cli {
namespace {

void DeclareColumnFlags(const Command& command, std::vector<v1::ColumnOptions>& columns) {
  const auto declare = [&](const std::string& flag, const std::string& help, v1::ColumnRole role,
                           std::optional<bool> shown = std::nullopt) {
    command.Repeated(flag, help, [&columns, role, shown](const std::string& name) {
      v1::ColumnOptions& column = columns.emplace_back();
      column.set_role(role);
      if (shown) column.set_shown(*shown);
      return SetField(column, *v1::ColumnOptions::descriptor()->FindFieldByName("name"), name);
    });
  };
  declare("--id COL", "The column that names the rows", v1::COLUMN_ROLE_ID);
  declare("--label COL", "The true classes: for scoring only, never a feature", v1::COLUMN_ROLE_LABEL);
  declare("--ignore COL", "Do not cluster by this column", v1::COLUMN_ROLE_IGNORED);
  declare("--feature COL", "Cluster by this column, even if it looks like an id", v1::COLUMN_ROLE_FEATURE);
  declare("--weight COL", "How many rows each row counts for", v1::COLUMN_ROLE_WEIGHT);
  declare("--show COL", "Let annotators see this column", v1::COLUMN_ROLE_UNSPECIFIED, true);
  declare("--hide COL", "Keep this column from annotators", v1::COLUMN_ROLE_UNSPECIFIED, false);
  command.Repeated("--type COL=TYPE", "number, category, text, date, embedding, image-link or id",
                   [&columns](const std::string& text) -> absl::Status {
                     const size_t equals = text.rfind('=');
                     if (equals == std::string::npos) return absl::InvalidArgumentError("write it as COL=TYPE.");
                     ASSIGN_OR_RETURN(const int type, ParseEnum(*v1::ColumnType_descriptor(), text.substr(equals + 1)));
                     columns.emplace_back().set_name(text.substr(0, equals));
                     columns.back().set_type(static_cast<v1::ColumnType>(type));
                     return absl::OkStatus();
                   });
}

}  // namespace

void FileFlags::Declare(const Command& command, const std::string& help) {
  command.Text("FILE", help, path);
  const Command reading = command.Under("Reading (by default, found from the file)");
  reading.Texts("--join FILE", "A file with the same rows, such as their embeddings", joined);
  reading.Field("--format NAME", "csv, jsonl, npy, svmlight or glove", options, "format");
  reading.Field("--delimiter CHAR", "One character, or tab", options, "delimiter");
  reading.Field("--decimal point|comma", "The mark before a fraction", options, "decimal_mark");
  reading.Field("--header yes|no", "Whether the first row names the columns", options, "header");
  reading.Field("--date-order dmy|mdy|ymd", "How to read 01/02/03", options, "date_order");
  reading.Field("--encoding NAME", "Such as windows-1252", options, "encoding");
  reading.Field("--skip-lines N", "The number of lines above the table", options, "skip_lines");
  reading.Field("--missing TEXT", "Another spelling of a missing value", options, "missing_values");
}

std::vector<client::File> FileFlags::Files() const {
  std::vector<client::File> files = {{path, options}};
  v1::FileOptions joined_options = options;
  joined_options.clear_format();
  for (const std::string& other : joined) files.push_back({other, joined_options});
  return files;
}

bool FileFlags::Names(const std::string& collection) const {
  std::error_code absent;
  return path.starts_with(collection + "/") && path.find_first_of("./", collection.size() + 1) == std::string::npos &&
         !std::filesystem::exists(path, absent);
}

void DataFlags::Declare(const Command& command, const std::string& help) {
  DeclareColumnFlags(command.Under("Columns"), upload.columns);
  file.Declare(command, help);
}

bool DataFlags::HasOptions() const {
  return !upload.columns.empty() || !file.joined.empty() || file.options.ByteSizeLong() > 0;
}

absl::StatusOr<std::string> DataFlags::Resolve(Session& session) const {
  if (file.Names("datasets")) {
    if (!HasOptions()) return file.path;
    return absl::InvalidArgumentError(
        file.path + " is stored already. Drop the flags for columns and reading, or upload the file again with them.");
  }
  ASSIGN_OR_RETURN(const v1::Dataset dataset, session.Upload(file.Files(), upload));
  for (const std::string& note : dataset.notes()) Notice(note);
  return dataset.name();
}

void FeatureFlags::Declare(const Command& command) {
  const Command group = command.Under("Features");
  group.Field("--scale NAME", "auto, none, standard or minmax", options, "scale");
  group.Field("--impute factors|mean", "How missing numbers are filled in", options, "imputation");
  group.Field("--components N", "End with a PCA to at most N components", options, "components");
  group.Field("--text-model tfidf|learned", "How a text becomes a vector", options, "text_model");
  group.Field("--text-dimensions N", "The size of a text's vector (default: 100)", options, "text_dimensions");
  group.Field("--max-words N", "The size of the vocabulary (default: 20000)", options, "max_words");
  group.Field("--keep-stop-words", "Keep the commonest English words", options, "keep_english_stop_words");
  group.Field("--stop-word WORD", "Leave out this word too", options, "stop_words");
  group.Field("--word-vectors FILE", "Word embeddings in GloVe's format, or datasets/ID", options, "word_vectors");
  group.Field("--codes-of RESULT", "Use the codes or subspace that a result learned", options, "codes_of");
}

absl::StatusOr<v1::FeatureOptions> FeatureFlags::Resolve(Session& session) const {
  v1::FeatureOptions resolved = options;
  if (!options.word_vectors().empty()) {
    ASSIGN_OR_RETURN(*resolved.mutable_word_vectors(),
                     ResolveDataset(session, options.word_vectors(), v1::FILE_FORMAT_GLOVE));
  }
  if (!options.codes_of().empty()) resolved.set_codes_of(FullName("results", options.codes_of()));
  return resolved;
}

void NewCampaignFlags::Declare(const Command& command, const std::string& help) {
  command.Field("-k K", "The number of clusters, if it is known", campaign, "clusters");
  command.Field("--strategy NAME", "How questions are chosen; see `akin strategies`", campaign, "strategy");
  command.Field("--batching matching|top", "How several questions are chosen at once", campaign, "batching");
  command.Field("--seed N", "The same seed and answers give the same questions", campaign, "seed");
  command.Field("--instructions TEXT", "What \"belong together\" should mean", campaign, "instructions");
  command.Field("--budget N", "End the campaign after N answers in all", campaign, "budget");
  command.Field("--name TEXT", "A name for people", campaign, "display_name");
  data.Declare(command, help);
  features.Declare(command);
}

absl::StatusOr<v1::Campaign> NewCampaignFlags::Create(Session& session) const {
  v1::Campaign wanted = campaign;
  ASSIGN_OR_RETURN(*wanted.mutable_features(), features.Resolve(session));
  ASSIGN_OR_RETURN(*wanted.mutable_dataset(), data.Resolve(session));
  ProgressBar bar;
  bar.Show("Preparing the questions");
  ASSIGN_OR_RETURN(v1::Campaign created, session.campaigns().Create(wanted));
  RETURN_IF_ERROR(session.Keep({wanted.dataset(), wanted.features().word_vectors()}));
  return created;
}

const v1::Column& ColumnWithRole(const v1::Dataset& dataset, v1::ColumnRole role) {
  const auto found = std::ranges::find(dataset.columns(), role, &v1::Column::role);
  return found == dataset.columns().end() ? v1::Column::default_instance() : *found;
}

absl::StatusOr<std::string> ResolveDataset(Session& session, const std::string& source, v1::FileFormat format) {
  DataFlags data{.file = {.path = source}};
  if (!data.file.Names("datasets")) data.file.options.set_format(format);
  return data.Resolve(session);
}

}  // namespace akin::cli
