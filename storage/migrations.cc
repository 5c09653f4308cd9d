#include "storage/migrations.h"

#include <array>

namespace akin {
namespace {

// A `message` is the resource as the API returns it, serialized. AUTOINCREMENT keeps a deleted name from coming back.
constexpr std::string_view kFirstSchema = R"sql(
CREATE TABLE datasets (
  id INTEGER PRIMARY KEY AUTOINCREMENT
);

CREATE TABLE dataset_revisions (
  dataset INTEGER NOT NULL REFERENCES datasets ON DELETE CASCADE,
  revision INTEGER NOT NULL,
  request_id TEXT UNIQUE,
  message BLOB NOT NULL,
  PRIMARY KEY (dataset, revision)
);

-- A revision is made of its own segments and those of the revisions before it.
CREATE TABLE dataset_segments (
  dataset INTEGER NOT NULL REFERENCES datasets ON DELETE CASCADE,
  revision INTEGER NOT NULL,
  part INTEGER NOT NULL,
  first_row INTEGER NOT NULL,
  file TEXT NOT NULL,
  PRIMARY KEY (dataset, revision, part)
) WITHOUT ROWID;

CREATE TABLE jobs (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  dataset INTEGER NOT NULL REFERENCES datasets ON DELETE CASCADE,
  request_id TEXT UNIQUE,
  finished INTEGER NOT NULL DEFAULT 0,
  unfinished_starts INTEGER NOT NULL DEFAULT 0,  -- Runs that the server did not survive.
  message BLOB NOT NULL
);
CREATE INDEX jobs_by_dataset ON jobs (dataset);
CREATE INDEX unfinished_jobs ON jobs (id) WHERE NOT finished;

CREATE TABLE campaigns (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  dataset INTEGER NOT NULL REFERENCES datasets ON DELETE CASCADE,
  request_id TEXT UNIQUE,
  features_file TEXT NOT NULL,
  message BLOB NOT NULL,
  summarized_entries INTEGER NOT NULL DEFAULT 0  -- How much of the log `neighborhoods` and `message` reflect.
);
CREATE INDEX campaigns_by_dataset ON campaigns (dataset);

-- The append-only log of each campaign.
CREATE TABLE constraints (
  campaign INTEGER NOT NULL REFERENCES campaigns ON DELETE CASCADE,
  id INTEGER NOT NULL,  -- 1, 2, 3... within the campaign.
  left_row INTEGER NOT NULL,
  right_row INTEGER NOT NULL,
  verdict INTEGER NOT NULL,  -- akin.v1.Verdict
  source INTEGER NOT NULL,  -- akin.v1.Constraint.Source
  annotator TEXT NOT NULL,
  unix_micros INTEGER NOT NULL,
  replaces INTEGER,
  request_id TEXT,
  PRIMARY KEY (campaign, id)
) WITHOUT ROWID;

CREATE TABLE neighborhoods (
  campaign INTEGER NOT NULL REFERENCES campaigns ON DELETE CASCADE,
  cluster INTEGER NOT NULL,
  row INTEGER NOT NULL,
  PRIMARY KEY (campaign, cluster, row)
) WITHOUT ROWID;

-- A name belongs to whichever cluster holds its row.
CREATE TABLE cluster_names (
  campaign INTEGER NOT NULL REFERENCES campaigns ON DELETE CASCADE,
  name TEXT NOT NULL,
  row INTEGER NOT NULL,
  PRIMARY KEY (campaign, name)
);

CREATE TABLE results (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  dataset INTEGER NOT NULL REFERENCES datasets ON DELETE CASCADE,
  job INTEGER REFERENCES jobs ON DELETE CASCADE,
  current_of INTEGER REFERENCES campaigns ON DELETE CASCADE,  -- Set on a campaign's passing clusterings.
  key TEXT UNIQUE,  -- What makes a repeated request find this result.
  file TEXT NOT NULL,
  message BLOB NOT NULL
);
CREATE INDEX results_by_dataset ON results (dataset);
CREATE INDEX results_by_job ON results (job);
CREATE INDEX results_by_campaign ON results (current_of);

-- A file with no owner is about to be removed.
CREATE TABLE files (
  name TEXT PRIMARY KEY,
  dataset INTEGER REFERENCES datasets ON DELETE SET NULL,
  result INTEGER REFERENCES results ON DELETE SET NULL,
  campaign INTEGER REFERENCES campaigns ON DELETE SET NULL
) WITHOUT ROWID;
CREATE INDEX files_by_dataset ON files (dataset, result, campaign);
CREATE INDEX files_by_result ON files (result);
CREATE INDEX files_by_campaign ON files (campaign);

-- A worker's hold on a job. One that has run out stays, marked as lost, until the job has finished.
CREATE TABLE leases (
  name TEXT PRIMARY KEY,
  job INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
  worker TEXT NOT NULL,
  lost INTEGER NOT NULL DEFAULT 0
) WITHOUT ROWID;
CREATE INDEX leases_by_job ON leases (job);

CREATE TABLE tokens (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  hash BLOB NOT NULL UNIQUE,  -- SHA-256 of the secret, which is not stored.
  request_id TEXT UNIQUE,
  message BLOB NOT NULL
);
)sql";

constexpr std::array kMigrations = {kFirstSchema};

}  // namespace

std::span<const std::string_view> Migrations() { return kMigrations; }

}  // namespace akin
