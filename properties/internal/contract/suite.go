// Package contract is the suite for what the runtime promises outside its main work: what it refuses and
// what it accepts at the very limit, its defaults, its messages, the files that it writes, and the memory
// that it lets go of. A case is one clause, with generated numbers for it to use.
package contract

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"pgregory.net/rapid"

	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/search/splitmix"
	"github.com/lockstep/lockstep/internal/suite"
	"github.com/lockstep/lockstep/properties/internal/words"
)

// Case files store the clauses' names, so those never change.
var (
	clauses = map[string]func(*trial){
		"nil arguments":          (*trial).nilArguments,
		"foreign values":         (*trial).foreignValues,
		"limits":                 (*trial).limits,
		"conversions":            (*trial).conversions,
		"error texts":            (*trial).errorTexts,
		"capture":                (*trial).writeCapture,
		"refused capture":        (*trial).refuseCapture,
		"reentry":                (*trial).reenter,
		"overlapping runs":       (*trial).overlapRuns,
		"overlapping recordings": (*trial).overlapRecordings,
		"shared device":          (*trial).shareDevice,
		"prompt failure":         (*trial).failPromptly,
		"broken device":          (*trial).breakDevice,
		"engine defaults":        (*trial).engineDefaults,
		"default heap":           (*trial).defaultHeap,
		"profiler defaults":      (*trial).profilerDefaults,
		"stream defaults":        (*trial).streamDefaults,
		"typed views":            (*trial).typedViews,
		"checked access":         (*trial).checkAccess,
		"drawing":                (*trial).drawGraph,
		"blocked collector":      (*trial).blockCollect,
		"shared stream":          (*trial).shareStream,
		"memory is released":     (*trial).releaseMemory,
	}
	// costlyClauses are the suite's extremes.
	costlyClauses = map[string]func(*trial){
		"default window": (*trial).defaultWindow,
	}
	names = slices.Sorted(maps.Keys(clauses))
)

// Suite checks each clause. Its goals are the clauses themselves.
var Suite = suite.Suite{
	Name:      "contract",
	Uses:      []string{"engine", "signals"},
	Goals:     names,
	Generate:  generator(names...),
	Extremes:  []suite.Generator{generator("default window")},
	Schedules: 2,
	New:       func() seamrun.Input { return new(Input) },
}

func generator(among ...string) suite.Generator {
	return func(t *rapid.T, _ suite.Params) seamrun.Input {
		const numbers = 40
		in, mixed := &Input{}, uint64(0) // mixing undoes rapid's lean towards small numbers
		for range numbers {
			mixed = splitmix.Mix(mixed + rapid.Uint64().Draw(t, "number"))
			in.Numbers = append(in.Numbers, uint16(mixed))
		}
		in.Clause = among[mixed>>32%uint64(len(among))]
		return in
	}
}

// Input is a clause, and the numbers that it takes in turn, modulo what it needs. After the last they are 0.
type Input struct {
	Clause  string   `json:"clause"`
	Numbers []uint16 `json:"numbers,omitempty"`
}

func (in *Input) clause() func(*trial) {
	if costly, isCostly := costlyClauses[in.Clause]; isCostly {
		return costly
	}
	return clauses[in.Clause]
}

// Validate implements [seamrun.Input].
func (in *Input) Validate() error {
	if in.clause() == nil {
		all := slices.AppendSeq(slices.Clone(names), maps.Keys(costlyClauses))
		return fmt.Errorf("clause is %q, need one of: %s", in.Clause, strings.Join(slices.Sorted(slices.Values(all)), ", "))
	}
	return words.InRange("the length of numbers", len(in.Numbers), 0, 1024)
}

// Operations implements [seamrun.Input].
func (*Input) Operations() int { return 1 }

func (in *Input) String() string { return in.Clause }

// Run implements [seamrun.Input].
func (in *Input) Run(env *seamrun.Env) {
	t := &trial{env: env, numbers: in.Numbers}
	if clauses[in.Clause] != nil {
		t.goal = in.Clause
	}
	in.clause()(t)
	t.finish()
}

func (t *trial) finish() {
	if t.goal != "" {
		t.env.Reach(t.goal)
	}
}

// A trial is one run of a clause.
type trial struct {
	env     *seamrun.Env
	numbers []uint16
	// goal is reached at the end. It is empty for a clause that is costly, or that this machine cannot try.
	goal string
}

// below returns the next number, from 0 to limit-1.
func (t *trial) below(limit int) int {
	if len(t.numbers) == 0 {
		return 0
	}
	next := t.numbers[0]
	t.numbers = t.numbers[1:]
	return int(next) % limit
}

func pick[T any](t *trial, choices ...T) T { return choices[t.below(len(choices))] }

// accepted fails if there is an error. Like the rest, it takes a constant that says what was tried.
func (t *trial) accepted(what string, err error) {
	if err != nil {
		t.env.Failf("model", "refused "+what, "%s gives the error: %v", what, err)
	}
}

// refused fails unless there is an error. That must match want, unless want is nil, and have the words in its text.
func (t *trial) refused(what string, err, want error, words ...string) {
	switch {
	case err == nil:
		t.env.Failf("bounds", "accepted "+what, "%s gives no error", what)
	case !errors.Is(err, cmp.Or(want, err)):
		t.env.Failf("bounds", "wrong error for "+what, "%s gives %q, and not %q", what, err, want)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.env.Failf("model", "wrong text for "+what, "%s gives %q, which does not say %q", what, err, word)
		}
	}
}

// prepared gives up on an error that is the machine's and not the runtime's.
func (t *trial) prepared(err error) {
	if err != nil {
		t.env.GiveUp("the machine refused what a case needs: " + err.Error())
	}
}

// errorOf drops a constructor's result.
func errorOf[T any](_ T, err error) error { return err }
