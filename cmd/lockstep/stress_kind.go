package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/native"
	"github.com/lockstep/lockstep/internal/search/explain"
	"github.com/lockstep/lockstep/internal/suite"
	"github.com/lockstep/lockstep/properties"
)

// A campaignKind is what a campaign is of, as a message calls it.
type campaignKind string

const (
	ofSuites   campaignKind = "lockstep's own suites"
	ofPackages campaignKind = "packages"
	ofProgram  campaignKind = "a program"
)

// misplacedFlags lists those that mean nothing for the kind.
func (k campaignKind) misplacedFlags() []string {
	const (
		onlySuites   = " case-timeout fault inherit"
		onlyPackages = " run fuzz race leaks split-reads short skip count tags"
		onlyProgram  = " ignore"
		notSuites    = " max-delay allow-inconclusive"
	)
	return strings.Fields(map[campaignKind]string{
		ofSuites:   onlyPackages + onlyProgram + notSuites,
		ofPackages: onlySuites + onlyProgram,
		ofProgram:  onlySuites + onlyPackages,
	}[k])
}

// kindOf says what the arguments name, and refuses the flags that do not go with that. "--" does not decide
// it, since suites and packages may follow that too.
func kindOf(command *cobra.Command, names []string) (campaignKind, error) {
	kind := ofPackages
	switch patterns := slices.DeleteFunc(slices.Clone(names), isSuite); {
	case len(patterns) == 0:
		kind = ofSuites
	case !isSuite(names[0]) && findProgram(names[0]) != "":
		kind = ofProgram
	case len(patterns) < len(names):
		_, unknown := selectSuites(names)
		return "", fmt.Errorf("%w\nA campaign is of suites or of packages, not of both", unknown)
	}
	for _, name := range kind.misplacedFlags() {
		if command.Flags().Changed(name) {
			return "", fmt.Errorf("a campaign of %s does not take --%s", kind, name)
		}
	}
	return kind, nil
}

func isSuite(name string) bool {
	return slices.ContainsFunc(properties.Suites(), func(each suite.Suite) bool { return each.Name == name })
}

// findProgram returns how to start the program that an argument names, or nothing if it may be a Go pattern.
// A bare word must have been built by lockstep, since "sort" or a module's name is a package as well as a command.
func findProgram(argument string) string {
	switch isPath := strings.Contains(argument, "/"); {
	case filepath.Ext(argument) == ".go":
		return ""
	case isPath && isRegularFile(argument), native.IsBuilt(argument):
		return argument
	case !isPath && native.IsBuilt("./"+argument):
		return "./" + argument
	}
	return ""
}

func isRegularFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// whyNoProgram says why an argument that may be meant for a program, and is no package, was taken for one.
func whyNoProgram(word string) error {
	folder, _ := filepath.Split(word)
	_, folderErr := os.Stat(folder)
	isPath := folderErr == nil && !strings.Contains(word, "...")
	if _, err := os.Stat(word); isPath && errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no program or folder %s", word)
	}
	for _, spelling := range []string{"./" + word, word} {
		if path, err := exec.LookPath(spelling); err == nil && filepath.Ext(word) != ".go" {
			return errors.New(word + " was not built by lockstep c++ or lockstep cc, so it is taken for a package; " +
				"if it starts a program that was, give its path: " + explain.ShellWord(path))
		}
	}
	return nil
}
