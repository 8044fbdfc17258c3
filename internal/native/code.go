package native

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"

	"github.com/lockstep/lockstep/internal/search"
)

// Code lists the files that the plan's tests run from: the executable, the program that it starts if it is a script,
// and the shared libraries that are linked to that. It fails if the program does not come under control.
//
// The program is stopped before main, so the list does not depend on which tests are selected, or on what they do.
func (s *Search) Code(ctx context.Context) ([]string, error) {
	input := s.Tests[0]
	started, err := startProcess(&input, true)
	if err != nil {
		return nil, err
	}
	defer started.stop()
	r := &run{process: started, symbols: new(symbols), strategy: search.Halt{}}
	r.state.Threads = []search.ThreadState{{Parent: search.NoThread}}
	waitErr := r.awaitTurn(ctx)
	err = cmp.Or(r.takeTurn(ctx), waitErr)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case !r.greeted || errors.Is(err, errOtherVersion):
		return nil, r.whyUnbuilt(input.Program, err)
	case err != nil: // it does not get as far as main, which exploring it will report
		return []string{s.Executable}, nil
	}
	return append([]string{s.Executable}, mappedCode(started.process.Load())...), nil
}

var executableMapping = regexp.MustCompile(`(?m)^\S+ ..x. [^/\n]*(/.*)$`)

// mappedCode lists, in order, the files that a process has mapped to execute.
func mappedCode(pid int64) (files []string) {
	mappings, _ := os.ReadFile(fmt.Sprintf("/proc/%d/maps", pid)) // without /proc, only the executable is known
	for _, found := range executableMapping.FindAllStringSubmatch(string(mappings), -1) {
		if _, err := os.Stat(found[1]); err == nil {
			files = append(files, found[1])
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}
