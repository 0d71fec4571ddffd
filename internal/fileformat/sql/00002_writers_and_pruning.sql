-- +goose Up

-- A program written for format 1 reads ecs_world.pruned as each transaction begins, and never looks at the format
-- again. That column is now named passed, so such a program fails if it is still running. From this format on,
-- programs read ecs_world.format instead. The first seven columns must keep their places in later formats.
--
-- The table is made again, since ALTER TABLE refuses to work while any view of the user's is broken.
CREATE TABLE ecs_upgrading AS SELECT tick, version, catalog, lineage, pruned FROM ecs_world;
DROP TABLE ecs_world;
CREATE TABLE ecs_world (
  id        INTEGER PRIMARY KEY CHECK (id = 1),
  tick      INTEGER NOT NULL,           -- the last tick used or reserved
  version   INTEGER NOT NULL,           -- rises with every change, whoever makes it
  catalog   INTEGER NOT NULL,           -- a random number, drawn again when the types change
  lineage   INTEGER NOT NULL,           -- a random number, drawn again by sqlecs restore and by some repairs
  passed    INTEGER NOT NULL,           -- every cursor has passed this tick, so removals up to it are discarded
  format    INTEGER NOT NULL DEFAULT 2,
  commits   INTEGER NOT NULL DEFAULT 0, -- how many commits programs have made, as opposed to the shell
  writer    INTEGER NOT NULL DEFAULT 0, -- the random id of the program that made the last of them
  committed INTEGER NOT NULL DEFAULT 0  -- the version that it left
) STRICT;
INSERT INTO ecs_world SELECT 1, tick, version, catalog, lineage, pruned, 2, 0, random(), version FROM ecs_upgrading;
DROP TABLE ecs_upgrading;

-- The last commit of each earlier writer. A restored copy lacks the commits that were made after it was taken.
CREATE TABLE ecs_writers (
  id      INTEGER PRIMARY KEY,
  commits INTEGER NOT NULL
) STRICT;

-- For each tracked type, the tick of the newest removal that has been discarded.
-- Format 1 did not record that, so any type may have lost one up to the tick that the cursors had passed.
CREATE TABLE ecs_pruned (
  type_id INTEGER PRIMARY KEY,
  tick    INTEGER NOT NULL
) STRICT;
INSERT INTO ecs_pruned SELECT ecs_types.id, passed FROM ecs_types, ecs_world WHERE tracked AND passed > 0;

-- The ranges of ids that programs have changed, by the version that each commit left. The triggers still log pages of
-- 256 ids in ecs_pages. Old entries of both are folded into one range for each type and side.
CREATE TABLE ecs_ranges (
  version  INTEGER NOT NULL,
  type_id  INTEGER NOT NULL,
  side     INTEGER NOT NULL,
  first_id INTEGER NOT NULL,
  last_id  INTEGER NOT NULL,
  PRIMARY KEY (version, type_id, side, first_id)
) STRICT, WITHOUT ROWID;

-- The stored snapshots. The tables of their history, ecs_history_N, exist only while there is one.
CREATE TABLE ecs_snapshots (
  id      INTEGER PRIMARY KEY AUTOINCREMENT,
  name    TEXT NOT NULL UNIQUE,
  time    TEXT NOT NULL,    -- UTC, written as a time field is
  tick    INTEGER NOT NULL, -- the last tick that the world had used
  next_id INTEGER NOT NULL, -- the id that it would have handed out next
  step    INTEGER NOT NULL  -- the program's last migration step, or 0
) STRICT;

-- Adding or removing a snapshot takes more than its row, so only the library may do it.
-- +goose StatementBegin
CREATE TRIGGER ecs_snapshots_insert BEFORE INSERT ON ecs_snapshots BEGIN
  SELECT RAISE(ABORT, 'save a snapshot with sqlecs snapshot');
END;
-- +goose StatementEnd
-- +goose StatementBegin
CREATE TRIGGER ecs_snapshots_update BEFORE UPDATE ON ecs_snapshots BEGIN
  SELECT RAISE(ABORT, 'a snapshot cannot be changed');
END;
-- +goose StatementEnd
-- +goose StatementBegin
CREATE TRIGGER ecs_snapshots_delete BEFORE DELETE ON ecs_snapshots BEGIN
  SELECT RAISE(ABORT, 'drop a snapshot with sqlecs snapshot --drop');
END;
-- +goose StatementEnd

-- The types that cannot be read as of some snapshots. Type 0 is entities.
CREATE TABLE ecs_unreadable (
  type_id  INTEGER PRIMARY KEY,
  snapshot INTEGER NOT NULL, -- this one, and all before it
  reason   TEXT NOT NULL     -- 'rules' or 'damage'
) STRICT;

-- For each type that has lost the field with its highest id, that id. It is never given out again, or a running program
-- would take the new field for the old one renamed.
CREATE TABLE ecs_last_fields (
  type_id  INTEGER PRIMARY KEY,
  field_id INTEGER NOT NULL
) STRICT;
