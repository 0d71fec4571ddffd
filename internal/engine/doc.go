// Package engine finds the rows of a query, in the cache or with SQL.
package engine
