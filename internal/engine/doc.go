// Package engine finds the rows of a query. A row is one entity for each of the query's numbered targets, such that
// every condition holds. The package knows nothing of a query's text or of the values that a loop hands out: those
// belong to package query.
//
// A run goes through three types:
//
//   - A [Condition] is one term of the query, with its type, field and names looked up in a world.
//   - A [Plan] is the conditions and pins over one frozen state of that world. Its planner (planner.go) says which
//     targets are joined, and by which routes each can be found.
//   - A [Matcher] hands out the plan's rows from one of two engines.
//
// Both engines give the same rows in the same order: by the depths and fields that the query sorts by, and then by the
// id of target 0, of target 1, and so on.
//
// The cache engine (cache_*.go) reads the columns in memory. It has three layers, each built on the one before. A scan
// finds the entities of one target. A search finds the rows of one island of joined targets. A join combines the islands,
// and sorts them. The SQL engine (sql_*.go) writes one SELECT for SQLite to run.
//
// # Adding a kind of term
//
// Package query builds, parses, prints and binds a term. Here it needs:
//
//  1. its fields in [Condition], and its targets in Plan.fillIn;
//  2. its meaning for one row, in Plan.holds (cache_check.go), and any quicker way in scan.rowsMeeting;
//  3. its meaning in SQL, in selectBuilder.holds (sql_condition.go);
//  4. a look at the questions in condition.go, by which the engines skip work, at Plan.canKeep and at changes.go;
//  5. a route in planner.go, cache_routes.go and selectBuilder.follow, if the term can find a target faster than a scan does.
package engine
