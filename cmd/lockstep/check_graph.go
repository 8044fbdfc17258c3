package main

import (
	"context"
	"fmt"
	"os"

	"github.com/lockstep/lockstep/internal/check"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/suite"
)

// awaitGraph loads a graph, which takes seconds if it is large, so it shows progress and heeds Ctrl-C.
func awaitGraph(ctx context.Context, name string) (*suite.Graph, error) {
	check.LimitGarbage()
	type loaded struct {
		graph *suite.Graph
		err   error
	}
	done := make(chan loaded, 1)
	go func() {
		graph, err := loadGraph(name)
		done <- loaded{graph, err}
	}()
	progress := checkProgress{text: "reading the graph"}
	stop := progress.show(true)
	select {
	case result := <-done:
		stop()
		return result.graph, result.err
	case <-ctx.Done():
		stop()
		fmt.Fprintln(os.Stderr, "lockstep: interrupted while reading the graph")
		return nil, exitFor(search.Inconclusive)
	}
}
