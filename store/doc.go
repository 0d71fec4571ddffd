// Package store opens a [World], which holds entities, components and resources in one SQLite file. A program reads
// and writes it in a [Tx], through handles such as [Component] and [Resource].
//
// # Worlds
//
//   - To open or create a world, use [Open]; for one in memory, give it the path "".
//   - To save in the background, so that Update does not wait for the disk, use [WriteBehind] and [World.Sync].
//   - To bound memory, open it with [CacheLimit]; to survive a power cut, with [FullSync].
//   - To find mistakes while developing, open it with [Checked].
//   - To change stored data between versions of a program, add a [Migration].
//   - To look after the file, use [World.Backup], [World.Check] and [World.Stats].
//
// # Transactions
//
//   - To write, use [World.Update]; to read beside the writer, [World.View].
//   - To survive a failure inside an Update, use [Tx.Try]; to act once it has succeeded, [Tx.OnCommit].
//   - To read with SQL, use [Tx.SQL].
//
// Calls inside a transaction do not return errors. The transaction keeps its first failure: later writes do nothing,
// loops end, and Update or View returns it. Match it against the Err variables with [errors.Is].
//
// # Entities and their values
//
//   - To create, copy and delete entities, use [Tx.Spawn], [Tx.Clone] and [Tx.Despawn].
//   - To name one, use [Named] or [Tx.SetName], and find it again with [Tx.Lookup].
//   - To declare a component, use [Define]; a value for the whole world, [DefineResource].
//   - To read and write one, use [Component.Get], [Component.Set], [Component.Edit] and [Component.Remove].
//   - To find entities by a field's value, use [Component.Find].
//   - To define types while the program runs, use [Tx.DefineComponent] or [DefineIn]; to reach one by name,
//     [Tx.Component].
//   - To learn what has changed, take a [Tx.Mark] or a [Tx.Cursor], and pass it to a query's Since or to
//     [Component.Removed].
//   - To have a function called for each change, pass [Component.OnAdd], [Component.OnChange] or [Component.OnRemove]
//     to [Observe].
//
// # Snapshots and history
//
//   - To keep the world as it is now, use [World.Snapshot], and read it later with [Snapshot.View].
//   - To keep it in the file, use [Tx.SaveSnapshot] or open the world with [History]; then use [World.LoadSnapshot].
//   - To list old and new values, use [Component.Changes], or a query's Entered and Left.
//   - To go back, use [Tx.Revert] or [Tx.RevertEntities].
//   - To make a separate world of a snapshot, use [Snapshot.Fork].
//
// Package relations links entities, query loops over them, and batch changes them in bulk.
package store
