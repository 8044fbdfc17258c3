package gotest

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/gotest/testjob"
)

// Flags are what go test's flags ask for, from GOFLAGS and then from the command line.
type Flags struct {
	// These are for the command to act on.
	List, CoverProfile string
	JSON, Verbose      bool

	race, linker, failFast, cover bool
	run, skip, modFile, tags      string
	coverPackages, coverMode      string
	timeout                       time.Duration
	// test has the lines of testjob.Input.Flags.
	test []string
	// build has the command line's build flags. The go command reads GOFLAGS itself.
	build []string
	// compiler has the values of -gcflags.
	compiler []string
	// exec is the command that runs a test binary, such as an emulator.
	exec []string
	// unheeded says of each flag that has no effect why that is.
	unheeded []string
}

// A GoFlag is one of go test's.
type GoFlag struct {
	Name     string
	IsSwitch bool
	// Usage is empty for one that the help leaves out.
	Usage string
	// builds says that the go command acts on it, and why that it has no effect under lockstep.
	builds bool
	why    string
}

const (
	noBenchmarks = "lockstep runs no benchmarks"
	noProfiles   = "a profile would be mostly of lockstep"
)

// GoFlags lists those that lockstep knows, apart from -run, -fuzz and -race.
var GoFlags = slices.Concat([]GoFlag{
	{Name: "v", IsSwitch: true, Usage: "show what each test prints and logs in one schedule"},
	{Name: "short", IsSwitch: true, Usage: "tell tests to be short"},
	{Name: "skip", Usage: "leave out the tests that match `REGEX`"},
	{Name: "list", Usage: "only list the tests that match `REGEX`"},
	{Name: "count", Usage: "run each test `N` times in each schedule"},
	{Name: "timeout", Usage: "give up searching after `D`"},
	{Name: "failfast", IsSwitch: true, Usage: "stop at the first violation"},
	{Name: "json", IsSwitch: true, Usage: "print the events of go test -json"},
	{Name: "cover", IsSwitch: true, Usage: "give the coverage of all schedules together"},
	{Name: "coverprofile", Usage: "write that coverage to `FILE`"},
	{Name: "coverpkg", Usage: "measure it in the packages of these `PATTERNS`, with commas between"},
	{Name: "tags", Usage: "build with these `TAGS`; go's other build flags work too", builds: true},
	{Name: "covermode"}, {Name: "parallel"}, {Name: "fullpath", IsSwitch: true}, {Name: "exec"},
	{Name: "vet", why: "lockstep does not run go vet"},
	{Name: "shuffle", why: "each test runs alone, in a process of its own"},
	{Name: "cpu", why: "a test always has 4 processors"},
	{Name: "outputdir", why: "-coverprofile is relative to the working folder"},
	{Name: "fuzztime", why: "--budget says how long to fuzz"},
	{Name: "fuzzminimizetime", why: "shrinking has a budget of its own"},
	{Name: "benchmem", IsSwitch: true, why: noBenchmarks},
},
	alike(GoFlag{builds: true}, "asmflags buildvcs gcflags installsuffix ldflags mod modfile p pgo toolexec"),
	alike(GoFlag{builds: true, IsSwitch: true}, "a modcacherw trimpath"),
	alike(GoFlag{why: noBenchmarks}, "bench benchtime"),
	alike(GoFlag{why: noProfiles}, "blockprofile blockprofilerate cpuprofile memprofile memprofilerate "+
		"mutexprofile mutexprofilefraction trace"),
)

func alike(flag GoFlag, names string) (flags []GoFlag) {
	for flag.Name = range strings.FieldsSeq(names) {
		flags = append(flags, flag)
	}
	return flags
}

// word is a field of GOFLAGS, which may be in quotes.
var word = regexp.MustCompile(`'[^']*'|"[^"]*"|\S+`)

func words(text string) []string {
	fields := word.FindAllString(text, -1)
	for i, field := range fields {
		if len(field) > 1 && (field[0] == '\'' || field[0] == '"') {
			fields[i] = field[1 : len(field)-1]
		}
	}
	return fields
}

// parseGoFlags takes GOFLAGS, and the command line's flags as in "-count=2". The last of a name counts.
func parseGoFlags(environment string, given []string) (Flags, error) {
	var flags Flags
	fields := words(environment)
	for i, field := range append(fields, given...) {
		name, value, hasValue := strings.Cut(strings.TrimLeft(field, "-"), "=")
		name = strings.TrimPrefix(name, "test.")
		if !hasValue {
			value = "true"
		}
		known := GoFlag{Name: name}
		if index := slices.IndexFunc(GoFlags, func(each GoFlag) bool { return each.Name == name }); index >= 0 {
			known = GoFlags[index]
		}
		if known.builds && i >= len(fields) {
			flags.build = append(flags.build, field)
		}
		if name == "covermode" && value != "set" {
			flags.unheeded = append(flags.unheeded, "whatever -covermode says, a block's count is 0 or 1")
		}
		if known.why != "" && value != "off" {
			flags.unheeded = append(flags.unheeded, fmt.Sprintf("-%s has no effect: %s", name, known.why))
		}
		if err := known.Check(value); err != nil {
			return flags, fmt.Errorf("-%s: %w", name, err)
		}
		flags.set(name, value)
	}
	return flags, nil
}

// Check refuses a bad value.
func (f GoFlag) Check(value string) (err error) {
	switch name := f.Name; {
	case name == "overlay":
		return errors.New("GOFLAGS has it, and lockstep test needs that flag for itself")
	case f.IsSwitch && name != "v": // which may be test2json
		_, err = strconv.ParseBool(value)
	case name == "count" || name == "parallel":
		if number, err := strconv.Atoi(value); err != nil || number < 1 {
			return fmt.Errorf("it needs a number of at least 1, not %q", value)
		}
	case name == "skip" || name == "run":
		_, err = testjob.ParsePattern(value)
	case name == "list":
		_, err = regexp.Compile(value)
	case name == "timeout":
		_, err = time.ParseDuration(value)
	case name == "covermode" && !slices.Contains([]string{"set", "count", "atomic"}, value):
		return fmt.Errorf("it must be set, count or atomic, not %q", value)
	}
	return err
}

func (f *Flags) set(name, value string) {
	isOn, _ := strconv.ParseBool(value) // Check and the go command refuse a bad one
	switches := map[string]*bool{
		"race": &f.race, "json": &f.JSON, "v": &f.Verbose, "failfast": &f.failFast, "cover": &f.cover,
	}
	texts := map[string]*string{
		"modfile": &f.modFile, "run": &f.run, "skip": &f.skip, "list": &f.List, "tags": &f.tags,
		"coverpkg": &f.coverPackages, "coverprofile": &f.CoverProfile, "covermode": &f.coverMode,
	}
	switch {
	case switches[name] != nil:
		*switches[name] = isOn
	case texts[name] != nil:
		*texts[name] = value
		f.cover = f.cover || strings.HasPrefix(name, "cover")
	case name == "timeout":
		f.timeout, _ = time.ParseDuration(value)
	case name == "ldflags":
		f.linker = true
	case name == "gcflags":
		f.compiler = append(f.compiler, value)
	case name == "exec":
		f.exec = words(value)
	}
	if slices.Contains(testjob.TestFlags, name) {
		f.test = slices.DeleteFunc(f.test, func(line string) bool { return strings.HasPrefix(line, name+"=") })
		if name != "count" || value != "1" { // which only turns off go test's cache
			f.test = append(f.test, name+"="+value)
		}
	}
}

// compilerFlags gives the packages that match the patterns more flags. The last -gcflags
// that matches a package is the only one that counts, so the user's own are repeated.
func (f *Flags) compilerFlags(patterns []string, added string) []string {
	var flags, particular []string
	forAll := ""
	for _, value := range f.compiler {
		if own, isForAll := strings.CutPrefix(value, "all="); isForAll {
			forAll, particular = own, nil
		} else {
			particular = append(particular, "-gcflags="+value+" "+added)
		}
	}
	for _, pattern := range patterns {
		flags = append(flags, "-gcflags="+pattern+"="+forAll+" "+added)
	}
	return append(flags, particular...)
}
