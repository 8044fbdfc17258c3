package lockstep

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/lockstep/lockstep/"

// layers is the diagram of docs/architecture.md, from the bottom up. A folder may import only those of the
// layers before its own, so no folders import each other in a circle.
var layers = [][]string{
	{"internal/opcode", "internal/atomicfile", "internal/frames", "internal/picture", "internal/scratch", "internal/qwen3",
		"internal/history", "internal/junit", "internal/perfetto", "model"},
	{"internal/hook", "internal/search"},
	{"runtime", "internal/seamrun", "internal/driver", "internal/draws"},
	{"internal/worker", "internal/suite"},
	{"internal/formats"},
	{"internal/gotest", "internal/native", "internal/subject", "internal/report", "internal/audit"},
	{"internal/check", "properties", ""},
	{"internal/campaign", "internal/mutate"},
	{"cmd", "fuzz", "examples", "bench"},
}

func folderOf(importPath string) string {
	below, isInternal := strings.CutPrefix(strings.TrimPrefix(importPath+"/", module), "internal/")
	folder, _, _ := strings.Cut(below, "/")
	if isInternal {
		return "internal/" + folder
	}
	return folder
}

func layerOf(folder string) int {
	return slices.IndexFunc(layers, func(layer []string) bool { return slices.Contains(layer, folder) })
}

// list returns a line for each package: its path, and then what field lists.
func list(t *testing.T, field string, patterns ...string) (packages [][]string) {
	t.Helper()
	arguments := append([]string{"list", "-f", `{{.ImportPath}} {{join .` + field + ` " "}}`}, patterns...)
	output, err := exec.CommandContext(t.Context(), "go", arguments...).Output()
	if err != nil || len(output) == 0 {
		t.Fatalf("go list: %v", err)
	}
	for line := range strings.Lines(string(output)) {
		packages = append(packages, strings.Fields(line))
	}
	return packages
}

func TestFoldersImportOnlyFromLowerLayers(t *testing.T) {
	for _, each := range list(t, "Imports", "./...") {
		from := folderOf(each[0])
		if layerOf(from) < 0 {
			t.Errorf("%s is in no layer", from)
		}
		for _, imported := range each[1:] {
			if to := folderOf(imported); strings.HasPrefix(imported+"/", module) && to != from && layerOf(to) >= layerOf(from) {
				t.Errorf("%s imports %s, which is not below it", each[0], imported)
			}
		}
	}
}

func TestDecisionsKnowNothingOfExecution(t *testing.T) {
	for _, each := range list(t, "Deps", "./internal/search/...", "./internal/driver") {
		for _, used := range each[1:] {
			if slices.Contains([]string{"internal/hook", "internal/seamrun", "internal/picture", "runtime"}, folderOf(used)) &&
				strings.HasPrefix(used, module) {
				t.Errorf("%s depends on %s", each[0], used)
			}
		}
	}
}

func TestWhatUsersBuildNeedsOnlyTheStandardLibrary(t *testing.T) {
	usersBuild := []string{"./runtime/...", "./model/...", "./properties/sim", "./internal/gotest/execute"}
	for _, each := range list(t, "Deps", usersBuild...) {
		for _, used := range each[1:] {
			if host, _, _ := strings.Cut(used, "/"); strings.Contains(host, ".") && !strings.HasPrefix(used, module) {
				t.Errorf("%s depends on %s", each[0], used)
			}
		}
	}
}
