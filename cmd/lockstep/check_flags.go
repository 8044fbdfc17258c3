package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/check"
	"github.com/lockstep/lockstep/internal/formats/graphfile"
	"github.com/lockstep/lockstep/internal/qwen3"
	"github.com/lockstep/lockstep/internal/suite"
	"github.com/lockstep/lockstep/properties"
	"github.com/lockstep/lockstep/runtime/cores"
)

// graphSuite is the suite that runs a given graph.
const graphSuite = "engine"

// realEvery is how rare runs on real goroutines are among generated cases. They
// wait on real timers, and reach few interleavings.
const realEvery = 16

type checkFlags struct {
	options check.Options
	subject subjectFlag
	graph   string
	out     string
	noReal  bool
	json    bool

	exhaustive exhaustiveFlags
}

func (f *checkFlags) register(command *cobra.Command) {
	flags := command.Flags()
	flags.DurationVar(&f.options.Budget, "budget", 10*time.Second, "how long to search")
	flags.IntVar(&f.options.Cases, "cases", 0,
		"run `N` cases of each suite instead; with --seed, every run is the same")
	flags.Uint64Var(&f.options.Seed, "seed", 0, "seed of the cases and their schedules (default: a fresh one)")
	flags.IntVar(&f.options.Params.Clusters, "clusters", 0, "give the device `N` clusters (default: generated)")
	flags.IntVar(&f.options.Params.Schedulers, "schedulers", 0, "use `N` scheduler threads (default: generated)")
	flags.StringVar(&f.graph, "graph", "",
		"run the engine on one graph: "+qwen3.Name+", or a DAGBench, DOT, node-link, WfCommons or deps.json `FILE`")
	flags.StringVar(&f.out, "out", defaultOut, "save failing cases in `DIR`")
	flags.BoolVar(&f.options.Unguided, "unguided", false, "generate every case afresh, whatever earlier ones reached")
	flags.BoolVar(&f.noReal, "no-real", false, "run under the explorer only, never on real goroutines")
	flags.BoolVar(&f.json, "json", false, "print the result as JSON")
}

// resolve checks the flags and completes the options.
func (f *checkFlags) resolve(command *cobra.Command, names []string) (err error) {
	given := command.Flags().Changed
	switch {
	case given("budget") && given("cases"):
		return errors.New("give --budget or --cases, not both")
	case f.options.Budget <= 0:
		return fmt.Errorf("--budget must be positive, not %v", f.options.Budget)
	case given("cases") && f.options.Cases < 1:
		return fmt.Errorf("--cases must be at least 1, not %d", f.options.Cases)
	}
	device := f.options.Params
	if f.subject.given { // it declares its own upper limits
		device.Clusters, device.Schedulers = min(device.Clusters, 1), min(device.Schedulers, 1)
	}
	if err := checkDevice(device, given("clusters"), given("schedulers")); err != nil {
		return err
	}
	f.options.RealEvery = realEvery
	if given("graph") {
		if slices.ContainsFunc(names, func(name string) bool { return name != graphSuite }) {
			return errors.New("--graph goes with the suite " + graphSuite + " only")
		}
		if f.options.Params.Graph, err = awaitGraph(command.Context(), f.graph); err != nil {
			return err
		}
		names, f.options.RealEvery = []string{graphSuite}, 1
	}
	if f.noReal {
		f.options.RealEvery = 0
	}
	if f.subject.given {
		f.options.Suites, err = f.subject.suites(names, f.options.Params)
		return err
	}
	f.options.Suites, err = selectSuites(names)
	if f.exhaustive.on && len(names) == 0 {
		f.options.Suites = slices.DeleteFunc(f.options.Suites, func(each suite.Suite) bool { return each.Small == nil })
	}
	return err
}

// checkDevice refuses counts that no device can have, whatever is generated for the other.
func checkDevice(params suite.Params, clustersGiven, schedulersGiven bool) error {
	clusters, schedulers, flags := 1, cores.MaxSchedulers, ""
	if clustersGiven {
		clusters, flags = params.Clusters, fmt.Sprintf(" --clusters %d", params.Clusters)
	}
	if schedulersGiven {
		schedulers, flags = params.Schedulers, flags+fmt.Sprintf(" --schedulers %d", params.Schedulers)
	}
	if err := suite.CheckDevice(clusters, schedulers); err != nil {
		return fmt.Errorf("%s: %w", strings.TrimSpace(flags), err)
	}
	return nil
}

func loadGraph(name string) (*suite.Graph, error) {
	switch name {
	case qwen3.Name:
		return &suite.Graph{Name: qwen3.Name}, nil
	case "":
		return nil, errors.New("--graph needs " + qwen3.Name + " or a file")
	}
	return graphfile.Read(name)
}

func graphSize(graph *suite.Graph) *check.GraphSize {
	switch {
	case graph == nil:
		return nil
	case len(graph.Tasks) == 0:
		return &check.GraphSize{Tasks: qwen3.Tasks, Edges: qwen3.Edges}
	}
	return &check.GraphSize{Tasks: len(graph.Tasks), Edges: len(graph.Edges)}
}

// selectSuites returns the named suites in the registry's order, or all for no names.
func selectSuites(names []string) ([]suite.Suite, error) {
	all := properties.Suites()
	for _, name := range names {
		if _, err := check.Find(all, name); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(all, func(each suite.Suite) bool {
		return len(names) > 0 && !slices.Contains(names, each.Name)
	}), nil
}
