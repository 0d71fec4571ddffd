// Package bench holds the benchmarks. Each takes turns with its baseline, and reports the ratio of their medians:
//
//	go test ./internal/bench -bench . -timeout 0
package bench
