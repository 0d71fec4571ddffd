// Package bench holds the benchmarks. Each takes turns with its baseline, and reports the ratio of their medians:
//
//	go test ./internal/test/bench -bench . -timeout 0
//
// Those that depend on how ids are spread are named WORK/SHAPE/SIZE, so that one world can be chosen:
//
//	go test ./internal/test/bench -bench '^BenchmarkTick$/aged/60k'
package bench
