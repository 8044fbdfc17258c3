package gotest

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"go/version"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/atomicfile"
	"github.com/lockstep/lockstep/internal/gotest/patch"
	"github.com/lockstep/lockstep/internal/search"
)

// testedGo is the newest toolchain that the conformance tests have been run with. Its later point
// releases are taken on trust. It is a variable for this package's own tests.
var testedGo = "go1.27.3"

//go:embed testdata/selftest_test.go
var selfTest []byte

// NewBuilder finds the packages, and a Go that can explore them: the user's own if the patch fits that.
func NewBuilder(ctx context.Context, options Options) (*Builder, error) {
	builder, err := newBuilder(ctx, options)
	if err == nil {
		if err = builder.checkRelease(ctx); err != nil {
			builder.Close()
		}
	}
	if !errors.Is(err, patch.ErrMisfit) || ctx.Err() != nil {
		return builder, err
	}
	unfit := err
	builder, err = newBuilder(ctx, options, "GOTOOLCHAIN="+testedGo, "GOROOT=")
	if err != nil {
		return nil, fmt.Errorf("%w\nand %s, which it was tested with, cannot be used: %w", unfit, testedGo, err)
	}
	firstLine, _, _ := strings.Cut(unfit.Error(), "\n")
	options.notice(fmt.Sprintf("using %s, since %s", testedGo, firstLine))
	return builder, nil
}

// checkRelease runs the self-test on a Go that is newer than testedGo, unless that has passed before.
func (b *Builder) checkRelease(ctx context.Context) error {
	tools := b.toolchain
	if version.Compare(version.Lang(tools.release()), version.Lang(testedGo)) <= 0 {
		return nil
	}
	passed := fmt.Sprintf("%s passed with the patch %s\n", tools.GOVERSION, b.patchDigest)
	record := filepath.Join(cacheFolder(), "lockstep", "self-tests", tools.release()+"-"+tools.GOOS+"-"+tools.GOARCH)
	if known, _ := os.ReadFile(record); string(known) == passed {
		return nil
	}
	b.options.notice(tools.release() + " is newer than any Go that lockstep was tested with; checking it once")
	if err := b.runSelfTest(ctx); err != nil {
		return err
	}
	_ = atomicfile.Write(record, []byte(passed)) // without a record, the next run checks again
	return nil
}

// runSelfTest expects the tests whose names begin with TestFails to be violated, and the rest to hold.
func (b *Builder) runSelfTest(ctx context.Context) error {
	folder := filepath.Join(b.toolchain.temporary.Path, "selftest")
	err := errors.Join(
		atomicfile.Write(filepath.Join(folder, "go.mod"), []byte("module selftest\n\ngo 1.26\n")),
		atomicfile.Write(filepath.Join(folder, "self_test.go"), selfTest),
	)
	if err != nil {
		return err
	}
	// The user's flags and workspace are for the user's module.
	tools := *b.toolchain
	tools.settings = []string{"GOWORK=off", "GOFLAGS=-mod=mod"}
	inner := &Builder{
		options: b.options, toolchain: &tools, flags: Flags{exec: b.flags.exec},
		overlay: b.overlay, carried: b.carried, listed: map[string]*listed{},
	}
	inner.options.Folder, inner.options.Patterns, inner.options.Args = folder, []string{"."}, nil
	if err := inner.find(ctx); err != nil {
		return err
	}
	var wrong []string
	exploration := Search{Seed: 1, Budget: time.Hour, Schedules: 100, Out: folder, Done: func(report Report) {
		want := search.Held
		if strings.HasPrefix(report.Test, "TestFails") {
			want = search.Violated
		}
		if report.Verdict != want {
			wrong = append(wrong, strings.TrimSpace(fmt.Sprintln(report.Test, "is", report.Verdict, report.Reason)))
		}
	}}
	if err := exploration.Explore(ctx, inner); err != nil {
		return err
	}
	if len(wrong) > 0 {
		return fmt.Errorf("%w: in the self-test, %s", patch.ErrMisfit, strings.Join(wrong, "; "))
	}
	return nil
}
