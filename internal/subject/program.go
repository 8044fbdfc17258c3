// Package subject runs another program as the thing under test, over the line
// protocol of docs/subjects.md. Each case gets a fresh process, so that one
// case's damage is never blamed on the next, and a replay starts as the search did.
package subject

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/lockstep/lockstep/internal/worker"
)

// version is the protocol's.
const version = "1"

// startTimeout bounds starting up and exiting, which runtimes and sanitizers make slow.
var startTimeout = 10 * time.Second

// Setting is a number that a subject may declare in its greeting.
type Setting struct {
	Name                 string
	Default, Least, Most int
}

// Advice is a sentence for a failure that the setting could explain: "If CONDITION, declare NAME=VALUE...".
func (s Setting) Advice(condition string) string {
	value := "N"
	if s.Most == 1 {
		value = "1"
	}
	return fmt.Sprintf("If %s, declare %s=%s in the subject's \"ready\" line.", condition, s.Name, value)
}

var replyTimeout = Setting{Name: "timeout_ms", Default: 1000, Least: 10, Most: 60_000}

// Program is a command that is known to speak the protocol for one suite.
type Program struct {
	command, suite string
	greeting       string
	declared       map[string]int
	firstBreach    atomic.Pointer[error]
}

// Open runs the command once, to learn that it speaks the protocol and what it declares.
func Open(command, suite string, settings ...Setting) (*Program, error) {
	program := &Program{command: command, suite: suite}
	child, greeting, err := program.greet(context.Background())
	if err != nil {
		return nil, err
	}
	program.greeting = greeting
	program.declared, err = parseGreeting(greeting, append(settings, replyTimeout))
	if err != nil {
		return nil, program.breach(child, "it answered %q with %q: %v", program.hello(), clip(greeting), err)
	}
	switch line, err := child.hangUp(); {
	case !errors.Is(err, io.EOF):
		return nil, program.breach(child, "it must exit at the end of its input, but %s", describe(child, line, err))
	case !child.State().Success():
		return nil, program.breach(child, "it must exit with status 0 at the end of its input, but %s",
			describe(child, line, err))
	}
	child.Stop()
	return program, nil
}

// Declared returns the subject's value for one of the settings given to [Open].
func (p *Program) Declared(setting Setting) int { return p.declared[setting.Name] }

// Breach returns how the program broke the protocol during a case, if it did.
// Such a run is inconclusive, and the caller should report this error instead.
func (p *Program) Breach() error {
	if breach := p.firstBreach.Load(); breach != nil {
		return *breach
	}
	return nil
}

func (p *Program) hello() string { return "lockstep " + version + " " + p.suite }

func (p *Program) greet(ctx context.Context) (*process, string, error) {
	child, err := start(ctx, p.command)
	if err != nil {
		return nil, "", fmt.Errorf("cannot start the subject: %w", err)
	}
	greeting, err := child.exchange(p.hello(), startTimeout)
	if err != nil {
		return nil, "", p.breach(child, "it must answer %q, but %s", p.hello(), describe(child, "", err))
	}
	return child, greeting, nil
}

// breach stops a process that does not speak the protocol, and says how it failed to.
func (p *Program) breach(child *process, format string, arguments ...any) error {
	message := fmt.Sprintf("subject %q does not speak the protocol: %s\n%v",
		p.command, fmt.Sprintf(format, arguments...), child.lastWords())
	return errors.New(strings.TrimSpace(message))
}

// describe says what came of waiting for a line.
func describe(child *process, line string, err error) string {
	switch {
	case err == nil:
		return fmt.Sprintf("it printed %q", clip(line))
	case errors.Is(err, io.EOF):
		return fmt.Sprintf("it ended (%v)", child.State())
	case errors.Is(err, worker.ErrSilent):
		return fmt.Sprintf("nothing happened for %v (does it flush each line, and stop at the end of its input?)",
			startTimeout)
	}
	return fmt.Sprintf("its output cannot be read as lines of at most %d bytes: %v", maxLine, err)
}

// parseGreeting reads "ready 1 NAME=NUMBER...". It refuses unknown names, since
// a misspelt one would have the subject judged by a contract it never offered.
func parseGreeting(line string, settings []Setting) (map[string]int, error) {
	fields := strings.Fields(line)
	if len(fields) < 2 || fields[0] != "ready" || fields[1] != version {
		return nil, fmt.Errorf("need a line that begins %q", "ready "+version)
	}
	declared := map[string]int{}
	for _, setting := range settings {
		declared[setting.Name] = setting.Default
	}
	given := map[string]bool{}
	for _, field := range fields[2:] {
		name, text, _ := strings.Cut(field, "=")
		at := slices.IndexFunc(settings, func(setting Setting) bool { return setting.Name == name })
		if at < 0 {
			return nil, fmt.Errorf("%.40q is not one of the settings %v", name, slices.Sorted(maps.Keys(declared)))
		}
		value, err := strconv.Atoi(text)
		if setting := settings[at]; err != nil || value < setting.Least || value > setting.Most {
			return nil, fmt.Errorf("%s must be a number from %d to %d", name, setting.Least, setting.Most)
		}
		if given[name] && declared[name] != value {
			return nil, fmt.Errorf("%s is declared twice, as %d and as %d", name, declared[name], value)
		}
		declared[name], given[name] = value, true
	}
	return declared, nil
}
