package gotest

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/internal/gotest/testjob"
)

// goFlags is what GOFLAGS says that the go command does not act on by itself, when it only builds a test.
type goFlags struct {
	race, linker bool
	run, modFile string
	// test has the lines of testjob.Input.Flags.
	test []string
	// compiler has the values of -gcflags.
	compiler []string
	// exec is the command that runs a test binary, such as an emulator.
	exec []string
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

func parseGoFlags(text string) (goFlags, error) {
	var flags goFlags
	for _, field := range words(text) {
		name, value, given := strings.Cut(strings.TrimLeft(field, "-"), "=")
		name = strings.TrimPrefix(name, "test.")
		if !given {
			value = "true"
		}
		switch {
		case name == "overlay":
			return flags, errors.New("GOFLAGS has -overlay, and lockstep test needs that flag for itself")
		case name == "race":
			flags.race, _ = strconv.ParseBool(value) // the go command refuses a bad value
		case name == "ldflags":
			flags.linker = true
		case name == "gcflags":
			flags.compiler = append(flags.compiler, value)
		case name == "exec":
			flags.exec = words(value)
		case name == "modfile":
			flags.modFile = value
		case name == "run":
			flags.run = value
		case slices.Contains(testjob.TestFlags, name):
			flags.test = append(flags.test, name+"="+value)
		}
	}
	return flags, nil
}

// compilerFlags gives the packages that match the patterns more flags. The last -gcflags
// that matches a package is the only one that counts, so the user's own are repeated.
func (f goFlags) compilerFlags(patterns []string, added string) []string {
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
