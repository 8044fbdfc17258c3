// Command taskflow describes the workloads of BenchmarkWorkers to the C++ program
// beside it, which run.sh builds. With no argument it lists their names. With a name it
// prints that workload's launches and workers, and then a line for each node: the
// nanoseconds that its kernel takes, or -1 for a dummy, and the nodes that it waits for.
package main

import (
	"fmt"
	"os"

	"github.com/lockstep/lockstep/runtime/cores"
)

func main() {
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
			fmt.Print(w.busy(index).Nanoseconds())
		}
		for _, earlier := range each.after {
			fmt.Print(" ", earlier)
		}
		fmt.Println()
	}
}
