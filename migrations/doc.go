// Package migrations changes a world's file to match the library's format and the program's types.
//
// # What a program may call
//
// Nothing here. Every function takes a connection that only the library can make, and store.Open calls them for you.
// To change stored data between versions of a program:
//
//   - Add a type or a field by declaring it.
//   - Rename a type with schema.Was, and a field with the tag option was=.
//   - For anything else, pass a numbered store.Migration step to store.Open.
//
// # What store.Open does with it
//
//  1. [Inspect] returns the file's [Status], and [Format] upgrades the library's own tables.
//  2. [Step] runs each of the program's steps that the file has not had.
//  3. [Reconcile] works out which types the file should have, and [Apply] changes its tables to match.
//
// The functions that write run inside the caller's BEGIN IMMEDIATE, so two processes cannot both migrate one file.
// After an error the caller must roll back.
package migrations
