package sim

import (
	"context"
	"os/exec"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/driver"
	"github.com/lockstep/lockstep/internal/opcode"
	"github.com/lockstep/lockstep/internal/search"
)

// A meeting notes whether threads ever shared anything that the explorer can see.
// If they never did, every schedule is the same and a pass says nothing of their order.
type meeting struct{ severalThreads, met bool }

// see takes in one run. Waiting for a thread to end does not count: that is any
// use of a wait group, or a thread's last step if that wakes another.
func (m *meeting) see(result *search.Result) {
	if m.met || len(result.Final.Threads) < 2 {
		return
	}
	m.severalThreads = true
	users, usedLater := map[int32]search.ThreadID{}, map[search.ThreadID]bool{}
	for _, step := range slices.Backward(result.Schedule) {
		if step.Kind == opcode.Choose || step.Value == 0 {
			continue
		}
		joins := step.Kind == opcode.GroupAdd || step.Kind == opcode.GroupWait || step.Kind == opcode.Unpark &&
			!usedLater[step.Thread]
		usedLater[step.Thread] = true
		if joins {
			continue
		}
		if user, used := users[step.Value]; used && user != step.Thread {
			m.met = true
			return
		}
		users[step.Value] = step.Thread
	}
}

// qualify adds to a pass that its threads never met. If the code under test has
// locks or atomics that the explorer cannot see, it is no pass at all.
func (m *meeting) qualify(ctx context.Context, pass driver.Outcome) driver.Outcome {
	if pass.Verdict != search.Held || m.met || !m.severalThreads {
		return pass
	}
	const (
		apart  = "no two threads met on anything but the final join, so no order between them was tried"
		advice = "; the explorer sees only the seam, and `lockstep test` explores ordinary Go"
	)
	if importer := unseenImport(ctx); importer != "" {
		return inconclusive("%s, and %s%s", apart, importer, advice)
	}
	pass.Reason += "\nnote: " + apart + advice
	return pass
}

// unseenImport says which package of the user's module, among those in this test, imports the
// standard library's locks or atomics. It relies on go test, which runs a test in its package's folder.
func unseenImport(ctx context.Context) string {
	const eachImport = `{{if and .Module .Module.Main}}` +
		`{{range .Imports}}{{$.ImportPath}} imports {{.}}{{"\n"}}{{end}}{{end}}`
	const ours = "github.com/lockstep/lockstep/"
	imports, err := exec.CommandContext(ctx, "go", "list", "-deps", "-test", "-f", eachImport).Output()
	if err != nil {
		return "the code may use sync or sync/atomic (go list: " + err.Error() + ")"
	}
	for line := range strings.Lines(string(imports)) {
		words := strings.Fields(line)
		importer, imported := words[0], words[len(words)-1]
		if (imported == "sync" || imported == "sync/atomic") && !strings.HasPrefix(importer, ours) {
			return importer + " imports " + imported
		}
	}
	return ""
}
