package execute

import (
	"fmt"
	"hash/fnv"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/gotest/fuzzing"
	"github.com/lockstep/lockstep/internal/gotest/handover"
	"github.com/lockstep/lockstep/internal/gotest/tape"
	"github.com/lockstep/lockstep/internal/gotest/testjob"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/explain"
	"github.com/lockstep/lockstep/internal/search/splitmix"
)

// In one run, each of rapid's properties is checked once, and a target that is being fuzzed is called once.

// Of the values that go with a failure, so many are shown, and so many bytes of each.
const (
	shownValues = 60
	shownBytes  = 2000
)

// mostFailFiles that rapid has left for one test are tried. Looking for them in every run would be slow.
const mostFailFiles = 64

// generated is the state of a run's generated values.
type generated struct {
	input      *testjob.Input
	properties []*property
	valuesHash uint64

	arguments fuzzing.Arguments
	seeds     []fuzzing.Arguments
	// fuzzing is nil outside the search of a fuzz target.
	fuzzing *fuzzSearch
}

// A property is one call of rapid.Check.
type property struct {
	tape.Recorder
	// name is its test's, with a number if that has had others before it.
	name, test     string
	random         uint64
	values         []string
	ended, refused bool
}

// generate answers an event about generated values.
func (r *run) generate() int64 {
	const overhead = 2 // of an event, in steps
	r.result.Overhead += overhead
	event, draw := r.event, r.event.Draw
	switch event.Reason {
	case handover.PropertyBegan:
		return r.beginProperty(event.Text)
	case handover.Seeds:
		r.seeds = append(r.seeds, fuzzing.ParseArguments(event.Text))
		r.arguments = r.seeds[0]
		if !draw.Offers {
			r.reach(testjob.Unseeded)
		}
		return 0
	default:
	}
	p := r.properties[draw.Property]
	if p.IsFull() {
		r.giveUp("has drawn more values than lockstep can keep for one check", "")
		return 0
	}
	switch event.Reason {
	case handover.PicksFile: // each of the first inputs of a search has one
		if number := r.input.Variation.Number; number <= mostFailFiles {
			return int64(number - 1)
		}
		return -1
	case handover.Opens:
		p.Open(tape.Kind(draw.Kind))
	case handover.Closes:
		p.CloseTo(int(draw.Word))
	case handover.Draws:
		if !draw.Offers {
			p.random += splitmix.Step
			draw.Word = splitmix.Mix(p.random)
		}
		word := p.Draw(tape.Kind(draw.Kind), int(draw.Bits), draw.Word)
		r.valuesHash = splitmix.Mix(r.valuesHash + word)
		return int64(word)
	case handover.Drew:
		p.values = append(p.values, event.Text)
	case handover.LacksWords:
		if p.LacksWords {
			return 1
		}
	default:
		p.ended, p.refused = true, draw.Word == 0
	}
	return 0
}

func (r *run) beginProperty(test string) int64 {
	if r.input.Steps != "" {
		r.giveUp("has generated values, which cannot be exhausted,", "")
	}
	p := &property{name: test, test: test}
	earlier := 0
	for _, each := range r.properties {
		if each.test == test {
			earlier++
		}
	}
	if earlier > 0 {
		p.name = fmt.Sprint(test, " ", earlier+1) // a test's name has no space
	}
	p.Played, p.Playing = r.input.Draws[p.name]
	// Parallel tests begin in any order, which must not change what each draws.
	hash := fnv.New64a()
	hash.Write([]byte(p.name))
	p.random = splitmix.Mix(r.input.Variation.Seed + hash.Sum64())
	r.properties = append(r.properties, p)
	return int64(len(r.properties) - 1)
}

// finishGenerated comes when the run has its verdict.
func (r *run) finishGenerated() {
	const overhead = 500 // of starting a test, in steps
	if len(r.properties) == 0 && r.arguments == nil && r.input.Draws == nil {
		return
	}
	r.result.Overhead += overhead
	r.result.Varies = r.input.Variation.Number > 0
	fitting := 0
	for _, p := range r.properties {
		r.result.Goals = append(r.result.Goals, testjob.Began+p.name)
		if !p.refused {
			r.result.Goals = append(r.result.Goals, testjob.Accepted+p.name)
		}
		if p.Playing && p.fits(r.input.Drawn[p.name]) {
			fitting++
		}
	}
	// A saved case must not pass because a property is gone, or makes other values of its words.
	r.result.Skipped = r.result.Skipped || fitting < len(r.input.Draws)
	switch r.result.Verdict {
	case search.Violated:
		r.result.Used = r.used()
		if len(r.properties) > 0 && len(r.runningProperties()) == 0 {
			r.reach(testjob.FailedAfterChecks)
		}
	case search.Inconclusive:
		r.result.Reason += r.showValues()
	default:
	}
	r.fuzzing.learn(r)
}

func (r *run) runningProperties() []*property {
	return slices.DeleteFunc(slices.Clone(r.properties), func(p *property) bool { return p.ended })
}

// used is the input with the run's values written out.
func (r *run) used() *testjob.Input {
	used := *r.input
	used.Variation, used.Fuzzed, used.Draws, used.Drawn = testjob.Variation{}, r.arguments, nil, nil
	for _, p := range r.properties {
		if used.Draws == nil {
			used.Draws, used.Drawn = map[string]tape.Tape{}, map[string]string{}
		}
		used.Draws[p.name], used.Drawn[p.name] = p.Tape(), p.digest(len(p.values))
		if p.refused {
			used.Drawn[p.name] = wasRefused
		}
	}
	return &used
}

// showValues gives the lines of a failure's message that say what was generated. They are
// of the properties that were running, or of all if none was.
func (r *run) showValues() string {
	var lines []string
	for i, argument := range r.arguments {
		lines = append(lines, fmt.Sprintf("[fuzz] argument %d: %v", i+1, argument))
	}
	running := r.runningProperties()
	if len(running) == 0 {
		running = r.properties
	}
	for _, p := range running {
		if len(running) > 1 {
			lines = append(lines, "in "+p.name+":")
		}
		lines = append(lines, p.values...)
	}
	if excess := len(lines) - shownValues; excess > 1 {
		lines = slices.Replace(lines, shownValues/2, shownValues/2+excess, "and "+explain.Count(excess, "more value"))
	}
	var text strings.Builder
	for _, line := range lines {
		if len(line) > shownBytes {
			line = strings.ToValidUTF8(line[:shownBytes], "") + "..."
		}
		text.WriteString("\n" + line)
	}
	return text.String()
}
