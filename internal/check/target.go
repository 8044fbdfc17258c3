// Package check makes suites into targets, and shares the processors among them for `lockstep check`.
package check

import (
	"flag"
	"fmt"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/lockstep/lockstep/internal/driver"
	"github.com/lockstep/lockstep/internal/formats/textfile"
	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/casefile"
	"github.com/lockstep/lockstep/internal/search/splitmix"
	"github.com/lockstep/lockstep/internal/suite"
)

// A target is a suite, as a driver sees it.
type target struct {
	*seamrun.Executor
	suite     suite.Suite
	params    suite.Params
	generator *rapid.Generator[seamrun.Input]
}

// NewDriver returns a driver for a suite's cases. Close it.
func NewDriver(of suite.Suite, params suite.Params) *driver.Driver {
	return newDriverOn(&seamrun.Executor{Bind: of.Bind, MaxRecorded: maxRecorded}, of, params)
}

func newDriverOn(executor *seamrun.Executor, of suite.Suite, params suite.Params) *driver.Driver {
	return &driver.Driver{
		Name: of.Name, MostSchedules: of.Schedules,
		Target: &target{executor, of, params, generator(of.Generate, params)},
	}
}

// extreme returns the target with one of its suite's Extremes as the generator.
func (t *target) extreme(index int) *target {
	return &target{t.Executor, t.suite, suite.Params{}, generator(t.suite.Extremes[index], t.params)}
}

// largePerExtreme is how many large cases there are for each extreme one among them.
const largePerExtreme = 16

func (t *target) Generate(seed uint64) (search.Input, error) {
	if count, lot := uint64(len(t.suite.Extremes)), splitmix.Mix(seed); t.params.Large && count > 0 &&
		lot%largePerExtreme == 0 {
		return t.extreme(int(lot / largePerExtreme % count)).Generate(seed)
	}
	input := t.generator.Example(int(seed))
	if err := input.Validate(); err != nil {
		return nil, fmt.Errorf("suite %s cannot run the case of seed %d: %w", t.suite.Name, seed, err)
	}
	return input, nil
}

func (t *target) NewInput() search.Input { return t.suite.New() }

func (t *target) MustRecur(violation search.Violation) bool {
	return t.suite.MustRecur != nil && t.suite.MustRecur(violation)
}

// CaseSeed returns the seed of a suite's index-th case. For one seed and suite,
// no two indices share a case seed.
func CaseSeed(seed uint64, suiteName string, index uint64) uint64 {
	return splitmix.Mix(splitmix.Mix(seed^hashOf([]byte(suiteName))) + index)
}

// prepareRapid lets rapid's state machines run outside a test: they ask
// testing.Short, which panics until the testing flags exist and have been parsed.
var prepareRapid = sync.OnceFunc(func() {
	if !flag.Parsed() {
		testing.Init()
		_ = flag.CommandLine.Parse(nil) // there is nothing to refuse
	}
})

func generator(draw suite.Generator, params suite.Params) *rapid.Generator[seamrun.Input] {
	prepareRapid()
	return rapid.Custom(func(t *rapid.T) seamrun.Input {
		rapid.Bool().Draw(t, "") // rapid refuses a generator that happens to draw nothing
		return draw(t, params)
	})
}

// Find returns the suite of that name.
func Find(suites []suite.Suite, name string) (suite.Suite, error) {
	var names []string
	for _, each := range suites {
		if each.Name == name {
			return each, nil
		}
		names = append(names, each.Name)
	}
	return suite.Suite{}, fmt.Errorf("unknown suite %q: the suites are %s", name, strings.Join(names, ", "))
}

// Inputs lets case files of these suites be decoded.
func Inputs(suites []suite.Suite) casefile.NewInput {
	return func(name string) (search.Input, error) {
		found, err := Find(suites, name)
		if err != nil {
			return nil, err
		}
		return found.New(), nil
	}
}

// ReadCase returns the text of a case file or a fuzz file, however an editor encoded it.
func ReadCase(path string) ([]byte, error) {
	content, err := casefile.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return textfile.Decode(content)
}
