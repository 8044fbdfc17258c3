// Package casefile stores cases as JSON that a person can read and edit.
package casefile

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/lockstep/lockstep/internal/atomicfile"
	"github.com/lockstep/lockstep/internal/search"
)

// Version is the format that this release writes.
const Version = 1

// A Mode says how a case is run again.
type Mode string

// The modes.
const (
	// Exact follows the stored schedule.
	Exact Mode = ""
	// Sampled has no schedule, because its process died or it was too long to keep; Seed leads to the same ones.
	Sampled Mode = "sampled"
	// Real failed on real goroutines, and may or may not do so again.
	Real Mode = "real"
)

// A Case is a failure, with what it takes to run it again.
type Case struct {
	Suite string
	// Package is the import path of the test that Suite names, if that is known.
	Package string
	search.Failure
	Mode Mode
	// Seed is what the case's schedules were sampled from.
	Seed uint64
	// Fault names the patch that the runtime had, if any.
	Fault string
	// Subject says that another program stood in for the runtime. Its command is
	// left out on purpose: a file from someone else must not choose what runs.
	Subject bool
	// ShrunkFrom is the size of the case as found, or nil if it has not been shrunk.
	ShrunkFrom *Size
}

var testName = regexp.MustCompile(`^(Test|Fuzz|Benchmark|Example|$)`)

// NamesTest reports whether a case's suite is the name of the user's test that called package sim, or is
// empty because none did.
func NamesTest(suite string) bool { return testName.MatchString(suite) }

// A Size measures a case.
type Size struct {
	Operations  int `json:"operations"`
	Preemptions int `json:"preemptions"`
	Steps       int `json:"steps"`
}

// Size measures the case as it is now.
func (c *Case) Size() Size {
	return Size{Operations: c.Input.Operations(), Preemptions: c.Schedule.Preemptions(), Steps: len(c.Schedule)}
}

// Replace swaps in a smaller failure, and remembers the first size.
func (c *Case) Replace(smaller search.Failure) {
	if c.ShrunkFrom == nil {
		size := c.Size()
		c.ShrunkFrom = &size
	}
	c.Failure, c.Mode = smaller, Exact
}

// document is a case as it stands in a file.
type document struct {
	Version    int              `json:"version"`
	Suite      string           `json:"suite"`
	Package    string           `json:"package,omitempty"`
	Summary    string           `json:"summary,omitempty"` // for people; never read
	Violation  search.Violation `json:"violation,omitzero"`
	Fault      string           `json:"fault,omitempty"`
	Subject    bool             `json:"subject,omitempty"`
	Mode       Mode             `json:"mode,omitempty"`
	Seed       uint64           `json:"seed,omitempty,string"` // a string, since many JSON tools round large numbers
	ShrunkFrom *Size            `json:"shrunk_from,omitempty"`
	Input      json.RawMessage  `json:"input"`
	Schedule   []turn           `json:"schedule"`
}

// Encode returns the case's file.
func (c *Case) Encode() ([]byte, error) {
	input, err := marshal(c.Input)
	if err != nil {
		return nil, fmt.Errorf("encoding the input: %w", err)
	}
	compact, err := marshal(document{
		Version: Version, Suite: c.Suite, Package: c.Package, Summary: c.Input.String(),
		Violation: c.Violation, Fault: c.Fault,
		Subject: c.Subject, Mode: c.Mode, Seed: c.Seed, ShrunkFrom: c.ShrunkFrom, Input: input,
		Schedule: encodeSchedule(c.Schedule),
	})
	if err != nil {
		return nil, fmt.Errorf("encoding the case: %w", err)
	}
	return append(indent(nil, compact, ""), '\n'), nil
}

var unsafeInNames = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

// Save stores the case in folder, atomically, and returns its path. The name comes from prefix
// and the content, so that one case never replaces another.
func (c *Case) Save(folder, prefix string) (string, error) {
	data, err := c.Encode()
	if err != nil {
		return "", err
	}
	name := strings.TrimLeft(unsafeInNames.ReplaceAllString(c.Suite+"-"+c.Violation.Invariant, "_"), "-")
	digest := sha256.Sum256(data)
	path := filepath.Join(folder, fmt.Sprintf("%s%s-%x.json", prefix, name[max(0, len(name)-100):], digest[:4]))
	return path, atomicfile.Write(path, data)
}
