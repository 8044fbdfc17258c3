package driver

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/casefile"
	"github.com/lockstep/lockstep/internal/search/shrink"
)

// shrinkTimeLimit backs up the shrinker's budget of work, for inputs whose steps are slow.
const shrinkTimeLimit = 8 * time.Second

// A reshaper is a target whose inputs need another form while the shrinker edits them.
type reshaper interface {
	// Loosen returns an input that stays runnable under any edit.
	Loosen(search.Input) search.Input
	// Tighten turns the result back into one that replays exactly, or returns nil.
	Tighten(search.Input) search.Input
}

// An ownDetector is a target that finds data races without Go's race detector.
type ownDetector interface{ DetectsRacesItself() }

// NeedsGoDetector reports whether a failure is a data race that only Go's race detector can show.
func (d *Driver) NeedsGoDetector(failed *casefile.Case) bool {
	_, hasOwn := d.Target.(ownDetector)
	return failed.Violation.IsRace() && !hasOwn
}

// Shrink returns a failure made as small as the usual budget of work allows, in at most so much time unless
// that is 0. A race shrinks only where the detector reports it again and again; see package worker.
func (d *Driver) Shrink(ctx context.Context, failed *casefile.Case, budget time.Duration) *casefile.Case {
	if failed.Mode != casefile.Exact {
		return failed
	}
	work := shrink.DefaultWork
	if d.NeedsGoDetector(failed) {
		work /= 50 // steps are slow under the detector, and a report costs more than a run
	}
	ctx, cancel := context.WithTimeout(ctx, min(cmp.Or(budget, shrinkTimeLimit), shrinkTimeLimit))
	defer cancel()
	failure := failed.Failure
	target, reshapes := d.Target.(reshaper)
	if reshapes {
		failure.Input = target.Loosen(failure.Input)
	}
	failure = shrink.Shrink(ctx, d, failure, work)
	if reshapes {
		failure.Input = target.Tighten(failure.Input)
	}
	if failure.Input == nil {
		return failed
	}
	smaller := *failed
	smaller.Replace(failure)
	return &smaller
}

// A Store keeps one failure, first as found and then shrunk.
type Store interface {
	// SaveFound reports whether the failure is worth shrinking.
	SaveFound(*casefile.Case) (wantsShrinking bool, err error)
	SaveShrunk(*casefile.Case) error
}

// Keep saves a failure as found, has shrinker make it smaller, and saves it again, so that nothing is
// lost if shrinking crashes or is killed. It returns the smallest case that it has, whatever the error.
func Keep(ctx context.Context, failed *casefile.Case, shrinker Handler, store Store) (*casefile.Case, error) {
	wantsShrinking, err := store.SaveFound(failed)
	if !wantsShrinking {
		return failed, err
	}
	// If shrinking goes wrong, the failure stands as it was found.
	if shrunk, _ := shrinker.Do(ctx, Request{Action: Shrink, Case: failed}); shrunk.Failed != nil {
		failed = shrunk.Failed
	}
	return failed, store.SaveShrunk(failed)
}

// A Folder is the Store that leaves one file, named after its content.
type Folder struct {
	Path string
	// File is where the case is, or is empty if it could not be saved.
	File string
}

// TestFolder is where a failure under go test is saved: in $LOCKSTEP_OUT, or else in lockstep-out.
func TestFolder() *Folder {
	path := cmp.Or(os.Getenv("LOCKSTEP_OUT"), "lockstep-out")
	absolute, _ := filepath.Abs(path) // without a working folder, the relative path is still worth trying
	return &Folder{Path: cmp.Or(absolute, path)}
}

// SaveFound implements Store. Even a case that cannot be saved is shrunk, to be shown.
func (f *Folder) SaveFound(found *casefile.Case) (bool, error) {
	// The name is this process's own, so removing the file later can lose nobody's case.
	file, err := found.Save(f.Path, fmt.Sprintf("unshrunk-%d-", os.Getpid()))
	if err == nil {
		f.File = file
	}
	return true, err
}

// SaveShrunk implements Store.
func (f *Folder) SaveShrunk(shrunk *casefile.Case) error {
	file, err := shrunk.Save(f.Path, "")
	if err == nil {
		_ = os.Remove(f.File) // a spare case does no harm
		f.File = file
	}
	return err
}
