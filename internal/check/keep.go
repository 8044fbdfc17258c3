package check

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/lockstep/lockstep/internal/explorer"
	"github.com/lockstep/lockstep/internal/explorer/atomicfile"
	"github.com/lockstep/lockstep/internal/explorer/casefile"
	"github.com/lockstep/lockstep/internal/explorer/shrink"
)

// shrinkTimeLimit backs up the shrinker's budget of work, for inputs whose
// steps are slow.
const shrinkTimeLimit = 8 * time.Second

// Shrink makes failed smaller in place, with the usual budget and no later than ctx ends.
func Shrink(ctx context.Context, runner *explorer.Runner, failed *casefile.Case) {
	if failed.Mode != casefile.Exact {
		return
	}
	if failed.Violation.IsRace() {
		shrinkRace(ctx, failed)
		return
	}
	ctx, cancel := context.WithTimeout(ctx, shrinkTimeLimit)
	defer cancel()
	failed.Replace(shrink.Shrink(ctx, runner, failed.Failure, shrink.DefaultWork))
}

// Keep shrinks failed and saves it in folder. It saves the case as found first,
// so that nothing is lost if shrinking crashes or is killed.
func Keep(ctx context.Context, runner *explorer.Runner, failed *casefile.Case, folder string) (string, error) {
	content, err := failed.Encode()
	if err != nil {
		return "", err
	}
	// The name is this process's own, so removing it later can lose nobody's case.
	asFound := filepath.Join(folder, fmt.Sprintf("unshrunk-%d-%d.json", os.Getpid(), time.Now().UnixNano()))
	saveErr := atomicfile.Write(asFound, content)
	Shrink(ctx, runner, failed)
	shrunk, err := failed.Save(folder)
	switch {
	case err == nil:
		_ = os.Remove(asFound) // a spare case does no harm
		return shrunk, nil
	case saveErr == nil:
		return asFound, err
	}
	return "", err
}
