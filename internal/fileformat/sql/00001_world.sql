-- +goose Up

-- One row: where the world stands.
CREATE TABLE ecs_world (
  id      INTEGER PRIMARY KEY CHECK (id = 1),
  tick    INTEGER NOT NULL, -- the last tick used or reserved
  version INTEGER NOT NULL, -- rises with every change, whoever makes it
  catalog INTEGER NOT NULL, -- a random number, drawn again when the types change
  lineage INTEGER NOT NULL, -- a random number, drawn again when a backup is restored
  pruned  INTEGER NOT NULL  -- removals up to this tick are forgotten
) STRICT;
INSERT INTO ecs_world VALUES (1, 0, 0, random(), random(), 0);

CREATE TABLE entities (
  id   INTEGER PRIMARY KEY AUTOINCREMENT,
  name TEXT
) STRICT;
CREATE INDEX ecs_names ON entities (name) WHERE name IS NOT NULL;
INSERT INTO sqlite_sequence (name, seq) VALUES ('entities', 0);

CREATE TABLE ecs_types (
  id         INTEGER PRIMARY KEY AUTOINCREMENT,
  name       TEXT NOT NULL,
  kind       TEXT NOT NULL,
  tree       INTEGER NOT NULL,
  symmetric  INTEGER NOT NULL,
  on_despawn TEXT NOT NULL,
  tracked    INTEGER NOT NULL
) STRICT;

CREATE TABLE ecs_fields (
  type_id      INTEGER NOT NULL,
  id           INTEGER NOT NULL,
  place        INTEGER NOT NULL,
  name         TEXT NOT NULL,
  type         TEXT NOT NULL,
  nullable     INTEGER NOT NULL,
  default_json TEXT,
  indexed      INTEGER NOT NULL,
  is_unique    INTEGER NOT NULL,
  read_as      TEXT,
  PRIMARY KEY (type_id, id)
) STRICT, WITHOUT ROWID;

-- The version at which each page of 256 ids last changed. Type 0 is entities; side 1 is a relation by its targets.
CREATE TABLE ecs_pages (
  type_id INTEGER NOT NULL,
  side    INTEGER NOT NULL,
  page    INTEGER NOT NULL,
  version INTEGER NOT NULL,
  PRIMARY KEY (type_id, side, page)
) STRICT, WITHOUT ROWID;
CREATE INDEX ecs_pages_by_version ON ecs_pages (version);

CREATE TABLE ecs_cursors (
  name TEXT PRIMARY KEY,
  tick INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- What tracked types have lost. For a component, target is 0.
CREATE TABLE ecs_removed (
  type_id INTEGER NOT NULL,
  tick    INTEGER NOT NULL,
  source  INTEGER NOT NULL,
  target  INTEGER NOT NULL,
  PRIMARY KEY (type_id, tick, source, target)
) STRICT, WITHOUT ROWID;

-- One row for each program that is writing behind: the ids that it has reserved, and the tick that it has saved.
CREATE TABLE ecs_leases (
  id       INTEGER PRIMARY KEY,
  host     TEXT NOT NULL,
  pid      INTEGER NOT NULL,
  renewed  INTEGER NOT NULL, -- Unix time
  first_id INTEGER NOT NULL,
  last_id  INTEGER NOT NULL,
  tick     INTEGER NOT NULL
) STRICT;

-- The triggers' working space: the entities that a despawn is taking, and the tree edge in the way of an INSERT.
CREATE TABLE ecs_doomed (id INTEGER PRIMARY KEY) STRICT;
CREATE TABLE ecs_displaced (source INTEGER NOT NULL, replacing INTEGER NOT NULL DEFAULT 1) STRICT;
