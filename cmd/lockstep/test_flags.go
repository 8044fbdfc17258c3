package main

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/gotest"
	"github.com/lockstep/lockstep/internal/gotest/testjob"
	"github.com/lockstep/lockstep/internal/search"
)

// testFlags say which of the user's tests to explore, and by what rules. Both test and stress take them.
type testFlags struct {
	options           gotest.Options
	search            gotest.Search
	fuzz              string
	allowInconclusive bool
}

// A goFlag adds itself to a list whenever it is given.
type goFlag struct {
	gotest.GoFlag
	given *[]string
}

func (f goFlag) String() string { return "" }

func (f goFlag) Type() string {
	if f.IsSwitch {
		return "bool"
	}
	return "string"
}

func (f goFlag) Set(value string) error {
	*f.given = append(*f.given, "-"+f.Name+"="+value)
	return f.Check(value)
}

// IsBoolFlag keeps an empty default out of the help.
func (f goFlag) IsBoolFlag() bool { return f.IsSwitch }

func (t *testFlags) register(command *cobra.Command, goFlags []gotest.GoFlag) {
	flags := command.Flags()
	flags.StringVar(&t.search.Run, "run", "", "explore only the tests that match `REGEX`, as go test -run does")
	flags.StringVar(&t.fuzz, "fuzz", "", "mutate the arguments of the fuzz targets that match `REGEX`")
	flags.BoolVar(&t.options.Race, "race", false, "also fail on data races")
	flags.BoolVar(&t.search.Leaks, "leaks", false, "also fail on a goroutine that is left blocked for good")
	flags.DurationVar(&t.search.MaxDelay, "max-delay", search.UsualDelay,
		"how long a schedule may hold goroutines up while time passes, in all")
	flags.BoolVar(&t.search.SplitReads, "split-reads", false,
		"let a read of a connection or pipe return fewer bytes than are waiting")
	flags.BoolVar(&t.allowInconclusive, "allow-inconclusive", false, "exit 0 though some tests are inconclusive")
	for _, each := range goFlags {
		flag := flags.VarPF(goFlag{each, &t.options.Flags}, each.Name, "", each.Usage)
		flag.Hidden = each.Usage == ""
		if each.IsSwitch {
			flag.NoOptDefVal = "true"
		}
	}
}

// isOn is for one of go test's switches, before GOFLAGS has been read.
func (t *testFlags) isOn(name string) (isOn bool) {
	for _, flag := range t.options.Flags {
		if value, found := strings.CutPrefix(flag, "-"+name+"="); found {
			isOn, _ = strconv.ParseBool(value) // it has been checked
		}
	}
	return isOn
}

func (t *testFlags) resolve(patterns []string) (err error) {
	t.options.Patterns = patterns
	if _, err := testjob.ParsePattern(t.search.Run); err != nil {
		return fmt.Errorf("-run: %w", err)
	}
	if t.fuzz != "" {
		if t.search.Fuzz, err = regexp.Compile(t.fuzz); err != nil {
			return fmt.Errorf("-fuzz: %w", err)
		}
	}
	if err := checkMaxDelay(t.search.MaxDelay); err != nil {
		return err
	}
	if err := testjob.CheckArgs(t.options.Args); err != nil {
		return fmt.Errorf("-args %w", err)
	}
	t.options.Folder, err = os.Getwd()
	return err
}

func checkMaxDelay(delay time.Duration) error {
	if delay < 0 || delay > testjob.LongestDelay {
		return fmt.Errorf("--max-delay must be from 0 to %v, not %v", testjob.LongestDelay, delay)
	}
	return nil
}
