package campaign

import (
	"cmp"
	"context"
	"time"

	"github.com/lockstep/lockstep/internal/driver"
	"github.com/lockstep/lockstep/internal/gotest/testjob"
	"github.com/lockstep/lockstep/internal/native"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/casefile"
	"github.com/lockstep/lockstep/internal/search/explain"
)

// Tests are a user's own, built and ready to be explored in rounds: [Packages], or a [Program].
type Tests interface {
	inventory() inventory
	// recheck follows a case of one of the tests as far as it fits, searches near it, and saves a failure in out.
	recheck(ctx context.Context, saved savedCase, out string) (testReport, error)
	explore(ctx context.Context, next round) error
}

// An inventory is what a campaign needs to know before it runs anything. Of suites, it has only code and findsRaces.
type inventory struct {
	tests []userTest
	// code lists the files that the tests run from. Only a change to one of them can fix a failure.
	code       []string
	findsRaces bool
	// kept has the cases that come with the tests.
	kept     []savedCase
	newInput casefile.NewInput
}

// Origin says where a user's test is from. It is empty for one of lockstep's own suites.
type Origin struct {
	// Package is the import path of a Go test.
	Package string `json:"package,omitempty"`
	// Program is the command line of a C or C++ program.
	Program string `json:"program,omitempty"`
}

func (o Origin) isUsersTest() bool { return o != Origin{} }

func (o Origin) place() string { return cmp.Or(o.Package, o.Program) }

// describe says what a campaign with a suite of this origin is of.
func (o Origin) describe() string {
	switch {
	case o.Program != "":
		return "the program " + explain.Printable(o.Program)
	case o.Package != "":
		return "Go packages"
	}
	return "lockstep's own suites"
}

// A userTest has the name of its suite, which no test of another origin shares.
type userTest struct {
	name string
	Origin
}

// testOf returns the user's test that an input runs, if it runs one.
func testOf(input search.Input) (_ userTest, found bool) {
	switch input := input.(type) {
	case *testjob.Input:
		return goTest(input), true
	case *native.Input:
		return programTest(input), true
	}
	return userTest{}, false
}

type savedCase struct {
	*casefile.Case
	file string
}

// A round is one search of the tests that are left.
type round struct {
	// tests has their names. done may take some out, so explore reads it only before it begins.
	tests  map[string]bool
	seed   uint64
	budget time.Duration
	// out is the folder for failing cases.
	out string
	// done is told of each test as it ends, one at a time.
	done func(testReport)
}

// A testReport is what a round or a recheck came to for one test.
type testReport struct {
	name string
	driver.Outcome
	wasInterrupted bool
	spent          time.Duration
	// file is where a failure is saved.
	file string
}
