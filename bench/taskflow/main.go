// Command taskflow describes the workloads of BenchmarkWorkers to the C++ program
// beside it, which run.sh builds. With no argument it lists their names, and with
// "turns" it measures how many turns of a kernel take a millisecond. With a name it
// prints that workload's launches and workers, and then a line for each node: the
// turns that its kernel takes, or -1 for a dummy, and the nodes that it waits for.
package main

import (
	"fmt"
	"os"

	"github.com/lockstep/lockstep/runtime/cores"
)

func main() {
	if len(os.Args) > 1 && os.Args[1] == "turns" {
		fmt.Println(turnsPerMillisecond())
	}
	for _, each := range workloads() {
		if len(os.Args) == 1 {
			fmt.Println(each.name)
		} else if each.name == os.Args[1] {
			each.print()
		}
	}
}

func (w *workload) print() {
	fmt.Println(w.launches, w.workers)
	for index, each := range w.nodes {
		if each.shape == cores.None {
			fmt.Print(-1)
		} else {
			fmt.Print(turnsFor(w.busy(index)))
		}
		for _, earlier := range each.after {
			fmt.Print(" ", earlier)
		}
		fmt.Println()
	}
}
