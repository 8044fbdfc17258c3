package mutate_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/mutate"
)

func TestEveryFaultOfTheCatalogueApplies(t *testing.T) {
	checkout, err := mutate.FindCheckout()
	if err != nil {
		t.Fatal(err)
	}
	ids, err := checkout.Catalogue()
	if err != nil || len(ids) < 37 {
		t.Errorf("the catalogue has %d faults: %v", len(ids), err)
	}
	for _, id := range ids {
		fault, err := checkout.Fault(id)
		if err == nil {
			_, err = checkout.Apply(fault)
		}
		if err != nil {
			t.Error(err)
		}
	}
}

const (
	source = "package ring\n\n// moved down\nfunc a() {\n\tcheck()\n\twork()\n}\n"
	hunk   = "@@ -1,3 +1,2 @@\n func a() {\n-\tcheck()\n \twork()\n"
	header = "--- a/runtime/ring.go\n+++ b/runtime/ring.go\n"
)

// apply applies patch to a checkout that holds source, and returns that file's new content.
func apply(t *testing.T, patch string) (string, error) {
	folder := t.TempDir()
	target, patchPath := filepath.Join(folder, "runtime", "ring.go"), filepath.Join(folder, "fault.patch")
	if os.Mkdir(filepath.Dir(target), 0o755) != nil || os.WriteFile(target, []byte(source), 0o600) != nil || os.WriteFile(patchPath, []byte(patch), 0o600) != nil {
		t.Fatal("the checkout could not be written")
	}
	fault, err := mutate.ReadPatch(patchPath)
	if err != nil {
		return "", err
	}
	patched, err := mutate.Checkout(folder).Apply(fault)
	return string(patched[target]), err
}

func TestPatchesAsPeopleMakeThem(t *testing.T) {
	for name, patch := range map[string]string{
		"diff -u":        header + hunk,
		"git":            "A message\n\ndiff --git a/runtime/ring.go b/runtime/ring.go\n" + header + hunk,
		"git -R":         "diff --git b/runtime/ring.go a/runtime/ring.go\n--- b/runtime/ring.go\n+++ a/runtime/ring.go\n" + hunk,
		"no prefix":      "diff --git runtime/ring.go runtime/ring.go\n--- runtime/ring.go\n+++ runtime/ring.go\n" + hunk,
		"a backup":       "--- runtime/ring.go.orig\t2026-01-01\n+++ runtime/ring.go\t2026-01-02\n" + hunk,
		"two checkouts":  "--- /old/runtime/ring.go\n+++ /new/runtime/ring.go\n" + hunk,
		"Windows":        "\ufeff" + strings.ReplaceAll(header+hunk, "\n", "\r\n"),
		"no last break":  strings.TrimSuffix(header+hunk, "\n"),
		"with its tests": header + hunk + "--- a/runtime/ring_test.go\n+++ b/runtime/ring_test.go\n" + hunk,
	} {
		if got, err := apply(t, patch); err != nil || got != strings.Replace(source, "\tcheck()\n", "", 1) {
			t.Errorf("%s: got %q: %v", name, got, err)
		}
	}
}

func TestBadPatchesAreRefusedByCause(t *testing.T) {
	for want, patch := range map[string]string{
		"changes no file":           "hello\n",
		"not a valid unified diff":  header + hunk[:30],
		"its lines are not in":      header + strings.Replace(hunk, "check", "other", 1),
		"only code under runtime/":  strings.ReplaceAll(header, "runtime/", "runtime/../model/") + hunk,
		"changes no Go source":      strings.ReplaceAll(header, ".go", ".md") + hunk,
		"does not apply to runtime": strings.ReplaceAll(header, "ring", "gone") + hunk,
	} {
		if _, err := apply(t, patch); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
