// Package migrations keeps a world's file in step with the library and with the program. The store package calls it;
// programs do not. They pass store.Migration to store.Open.
//
//   - [Inspect] says what a file is, and [Format] brings it to the library's own format.
//   - [Step] runs one of the program's numbered steps, once.
//   - [Reconcile] works out which types the file should have, and [Apply] changes its tables to match.
//
// Whatever writes runs within the caller's BEGIN IMMEDIATE, so two processes cannot both do it. After an error the
// caller must roll back.
package migrations
