package gotest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/draws"
	"github.com/lockstep/lockstep/internal/driver"
	"github.com/lockstep/lockstep/internal/search/casefile"
	"github.com/lockstep/lockstep/internal/search/explain"
	"github.com/lockstep/lockstep/internal/worker"
)

// A simProcess is the handler for one call of sim.Check. Its test is built as go test builds it, and the call serves.
type simProcess struct{ worker.Client }

func (p *simProcess) Do(ctx context.Context, request driver.Request) (driver.Outcome, error) {
	outcome, err := p.Client.Do(ctx, request)
	if failure, ok := errors.AsType[worker.StartError](err); ok {
		err = fmt.Errorf("%s does not get to that call of sim.Check, or its module needs this version of lockstep: %w",
			explain.Printable(request.Case.Suite), failure.Cause)
	}
	return outcome, err
}

func openSim(ctx context.Context, options Options, saved *casefile.Case) (driver.Handler, func(), error) {
	tools, err := findToolchain(ctx, options.Folder)
	if err != nil {
		return nil, nil, err
	}
	if len(options.Patterns) == 0 {
		options.Patterns = []string{cmp.Or(saved.Package, "work")}
	}
	temporary := tools.temporary.Path
	binary := filepath.Join(temporary, "test.exe")
	folder, err := tools.findTest(ctx, options, draws.TestOf(saved.Suite))
	if err == nil {
		race := fmt.Sprint("-race=", options.Race || saved.Violation.IsRace())
		_, err = tools.run(ctx, folder, "test", "-c", "-o", binary, "-vet=off", race)
	}
	if err != nil {
		tools.temporary.Remove()
		return nil, nil, err
	}
	return &simProcess{worker.Client{
		Arguments: []string{binary, "-test.run=" + draws.RunPattern(saved.Suite)}, Folder: folder,
		// The process never gets to the test's own cleanup.
		Environment:  []string{worker.Variable + "=" + saved.Suite, "TMPDIR=" + temporary},
		RaceSettings: worker.RepeatRaces, Inputs: Inputs, Timeout: replayLimit,
	}}, tools.temporary.Remove, nil
}

// findTest returns the folder of the one package that declares a test. The first release's cases
// name no package, so for them it looks in the whole module.
func (t *toolchain) findTest(ctx context.Context, options Options, test string) (string, error) {
	const eachFile = `{{range .TestGoFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}` +
		`{{range .XTestGoFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}`
	arguments := append([]string{"list", "-e", "-f", eachFile, "--"}, options.Patterns...)
	files, err := t.run(ctx, options.Folder, arguments...)
	if err != nil {
		return "", fmt.Errorf("the case is of the test %q, and opens only inside its module: %w", test, err)
	}
	declaration := regexp.MustCompile(`(?m)^func\s+` + regexp.QuoteMeta(test) + `\s*\(`)
	var folders []string
	for line := range strings.Lines(string(files)) {
		file := strings.TrimSuffix(line, "\n")
		source, err := os.ReadFile(file)
		if err != nil {
			return "", err
		}
		if folder := filepath.Dir(file); declaration.Match(source) && !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	switch {
	case len(folders) == 0:
		return "", fmt.Errorf("the case is of the test %q, which no package of this module has", test)
	case len(folders) > 1:
		return "", fmt.Errorf("several packages have the test %q; add its import path to the case, as \"package\": %q",
			test, folders)
	}
	return folders[0], nil
}
