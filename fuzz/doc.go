// Package fuzz holds one `go test -fuzz` target for each suite. The fuzzer's
// bytes drive both the workload and the schedule.
package fuzz
