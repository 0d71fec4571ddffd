// Package modeltest tests the engine as a whole: random operations against plain maps, Views beside a writer, several
// writers on one file, and the promises of write-behind and the cache limit.
//
// The tests are quick by default. Set SQLECS_LONG to a number of seeds, such as 200, to search for longer.
package modeltest
