// Command taskflow prints the qwen3-decode layer for the C++ benchmark beside
// it, which run.sh builds. Each line is a node: whether it has a kernel, and
// then the nodes that it waits for.
package main

import (
	"fmt"

	"github.com/lockstep/lockstep/internal/qwen3"
	"github.com/lockstep/lockstep/runtime/cores"
)

func main() {
	for _, node := range qwen3.Layer(cores.A2A3) {
		fmt.Print(node.Shape != qwen3.Dummy)
		for _, earlier := range node.After {
			fmt.Print(" ", earlier)
		}
		fmt.Println()
	}
}
