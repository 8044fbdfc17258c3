package mutate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/lockstep/lockstep/internal/hook"
	"github.com/lockstep/lockstep/internal/scratch"
	"github.com/lockstep/lockstep/internal/worker"
)

// appliedVariable tells a binary, and its children, what it was built with.
const appliedVariable = "LOCKSTEP_APPLIED_FAULT"

// Applied describes the fault that a binary was built with.
type Applied struct {
	ID string
	// Replace maps each patched file to the copy that was compiled, as go build -overlay reads it.
	Replace map[string]string
}

// Current returns the fault that this process was built with. Its ID is empty if there is none.
func Current() Applied {
	var applied Applied
	_ = json.Unmarshal([]byte(os.Getenv(appliedVariable)), &applied) // unset means none
	return applied
}

// A Binary is the lockstep command, built in a temporary folder.
type Binary struct {
	folder  *scratch.Folder
	path    string
	applied []byte
	race    bool
}

// Build builds the command with fault applied. The zero Fault builds it as it is.
// It has the race detector if this process has.
func (c Checkout) Build(ctx context.Context, fault Fault) (*Binary, error) {
	return c.buildWith(ctx, fault, hook.RaceEnabled)
}

func (c Checkout) buildWith(ctx context.Context, fault Fault, race bool) (*Binary, error) {
	if _, err := exec.LookPath("go"); err != nil {
		return nil, fmt.Errorf("building a fault needs Go: %w", err)
	}
	folder, err := scratch.New()
	if err != nil {
		return nil, err
	}
	// The suffix is for Windows, and harmless elsewhere.
	binary := &Binary{folder: folder, path: filepath.Join(folder.Path, "lockstep.exe"), race: race}
	if err := c.build(ctx, fault, binary); err != nil {
		binary.Remove()
		return nil, err
	}
	return binary, nil
}

func (c Checkout) build(ctx context.Context, fault Fault, binary *Binary) error {
	arguments := []string{"build", "-ldflags=-s -w", "-buildvcs=false", "-o", binary.path}
	if binary.race {
		arguments = append(arguments, "-race")
	}
	subject := "the checkout"
	if fault.ID != "" {
		overlay, err := c.writeOverlay(fault, binary)
		if err != nil {
			return err
		}
		arguments, subject = append(arguments, "-overlay", overlay), "fault "+fault.ID
	}
	build := exec.CommandContext(ctx, "go", append(arguments, "./cmd/lockstep")...)
	build.Dir = string(c)
	// The go command leaves its own temporary folder behind when it is killed.
	build.Env = append([]string{"GOTMPDIR=" + binary.folder.Path}, build.Environ()...)
	if _, err := worker.Output(build); err != nil {
		return errors.Join(ctx.Err(), fmt.Errorf("%s does not compile:\n%w", subject, err))
	}
	return nil
}

func (c Checkout) writeOverlay(fault Fault, binary *Binary) (string, error) {
	patched, err := c.Apply(fault)
	if err != nil {
		return "", err
	}
	applied := Applied{ID: fault.ID, Replace: map[string]string{}}
	for original, content := range patched {
		applied.Replace[original] = ""
		if content == nil {
			continue
		}
		applied.Replace[original] = filepath.Join(binary.folder.Path,
			fmt.Sprintf("%d-%s", len(applied.Replace), filepath.Base(original)))
		if err := os.WriteFile(applied.Replace[original], content, 0o600); err != nil {
			return "", err
		}
	}
	if binary.applied, err = json.Marshal(applied); err != nil {
		return "", err
	}
	overlay := filepath.Join(binary.folder.Path, "overlay.json")
	return overlay, os.WriteFile(overlay, binary.applied, 0o600)
}

// Command prepares a run of the binary, for package worker. When ctx ends it is interrupted, as by
// Ctrl-C, so that it saves what it has found.
func (b *Binary) Command(ctx context.Context, arguments ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, b.path, arguments...)
	command.Env = append(os.Environ(), appliedVariable+"="+string(b.applied))
	command.Cancel = func() error { return command.Process.Signal(os.Interrupt) }
	command.WaitDelay = 10 * time.Second
	return command
}

// Remove deletes the binary and its patched sources.
func (b *Binary) Remove() { b.folder.Remove() }
