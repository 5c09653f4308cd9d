#include "client/cli/data_flags.h"
#include "client/cli/resources.h"

namespace akin::cli {
namespace {

absl::Status PrintDataset(const absl::StatusOr<v1::Dataset>& dataset, const JsonFlag& flags) {
  RETURN_IF_ERROR(dataset.status());
  if (flags.json) {
    PrintJson(*dataset);
    return absl::OkStatus();
  }
  Print(fmt::format("{} ({}): {}, revision {}", dataset->name(), dataset->display_name(),
                    Counted(dataset->row_count(), "row"), dataset->revision()));
  for (const std::string& note : dataset->notes()) Print(note);
  Table table = {{"Column", "Type", "Role", "Shown", "Missing", "Note"}};
  for (const v1::Column& column : dataset->columns()) {
    table.push_back({column.name(),
                     EnumWord(column.type()) + (column.width() > 1 ? fmt::format("[{}]", column.width()) : ""),
                     EnumWord(column.role()), column.shown() ? "yes" : "no", std::to_string(column.missing_count()),
                     column.note()});
  }
  PrintTable(table, 2);
  return absl::OkStatus();
}

struct UploadFlags : JsonFlag {
  DataFlags data;

  void Declare(const Command& command) {
    command.Text("--name TEXT", "A name for people (default: the file's)", data.upload.display_name);
    JsonFlag::Declare(command);
    data.Declare(command, "A file, or - for standard input");
  }
};

absl::Status RunUpload(const UploadFlags& flags, Session& session) {
  ASSIGN_OR_RETURN(const v1::Dataset dataset, session.Upload(flags.data.file.Files(), flags.data.upload));
  RETURN_IF_ERROR(session.Keep({dataset.name()}));
  if (flags.json) return PrintDataset(dataset, flags);
  for (const std::string& note : dataset.notes()) Notice(note);
  Notice(
      fmt::format("Stored {} of {}.", Counted(dataset.row_count(), "row"), Counted(dataset.columns_size(), "column")));
  Print(dataset.name());
  return absl::OkStatus();
}

struct AppendFlags : NameFlags {
  FileFlags file;

  void Declare(const Command& command) {
    NameFlags::Declare(command);
    file.Declare(command);
  }
};

struct RowsFlags : NameFlags {
  std::vector<int64_t> rows;

  void Declare(const Command& command) {
    NameFlags::Declare(command);
    command.Repeated("ROW", "Row numbers, counted from 0", [this](const std::string& text) -> absl::Status {
      ASSIGN_OR_RETURN(rows.emplace_back(), ParseCount(text));
      return absl::OkStatus();
    });
  }
};

absl::Status RunRows(const RowsFlags& flags, Session& session) {
  ASSIGN_OR_RETURN(const auto rows, session.datasets().Rows(FullName("datasets", flags.name), flags.rows));
  Cells header = {"row"};
  for (const v1::Cell& cell : rows.at(0).cells()) header.push_back(cell.column());
  return PrintList<v1::Row>(rows, flags, header, [](const v1::Row& row) {
    Cells cells = {std::to_string(row.index())};
    for (const v1::Cell& cell : row.cells()) cells.push_back(cell.text());
    return cells;
  });
}

}  // namespace

void AddDatasetCommands(const Command& datasets) {
  datasets.Add<UploadFlags>("upload", "Store a file, and print the dataset's name", RunUpload);
  datasets.Add<AppendFlags>("append", "Add a file's rows to a dataset", [](const AppendFlags& flags, Session& session) {
    return PrintDataset(session.Upload(flags.file.Files(), {.append_to = FullName("datasets", flags.name)}), flags);
  });
  datasets.Add<JsonFlag>("list", "List the datasets", [](const JsonFlag& flags, Session& session) {
    return PrintList(session.datasets().List(), flags, {"Name", "Rows", "Columns", "MB", "Stored", "Title"},
                     [](const v1::Dataset& dataset) {
                       return Cells{dataset.name(),
                                    std::to_string(dataset.row_count()),
                                    std::to_string(dataset.columns_size()),
                                    fmt::format("{:.1f}", dataset.size_bytes() / 1e6),
                                    FormatTime(dataset.update_time()),
                                    dataset.display_name()};
                     });
  });
  datasets.Add<NameFlags>("get", "Show how each column was read", [](const NameFlags& flags, Session& session) {
    return PrintDataset(session.datasets().Get(FullName("datasets", flags.name)), flags);
  });
  datasets.Add<RowsFlags>("rows", "Show rows as they were uploaded", RunRows);
  datasets.Add<ForcedDeleteFlags>("delete", "Delete datasets", [](const ForcedDeleteFlags& flags, Session& session) {
    return flags.DeleteEach("datasets",
                            [&](const std::string& name) { return session.datasets().Delete(name, flags.force); });
  });
}

}  // namespace akin::cli
