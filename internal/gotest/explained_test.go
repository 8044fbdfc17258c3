package gotest

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/search"
)

func TestExplanationsAreInTheUsersWords(t *testing.T) {
	long(t)
	reports := explore(t, generated(false, "explained"), "", 200)
	for _, each := range []struct{ test, want, unwanted string }{
		{"TestDeadlock", `(?s)transfer#\d .* locks from.mu \(A\).*waits on to.mu \(A\) \(held by transfer#\d`, `mutex \d`},
		{"TestGoleak", `(?s)starts fetch.func1.*receives from cancelled.*end +fetch.func1 .* waits on result`, `has slept`},
		{"TestWithBystanders", `receives from ready`, `aside`},
	} {
		text := detail(reports[each.test].Outcome)
		if !regexp.MustCompile(each.want).MatchString(text) || regexp.MustCompile(each.unwanted).MatchString(text) {
			t.Errorf("want %s and no %s in\n%s", each.want, each.unwanted, text)
		}
	}
}

// The command is run without Delve, which need not be installed.
func TestTheExampleFailsAgainInTheBinaryForADebugger(t *testing.T) {
	long(t)
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("there is no shell")
	}
	options := Options{Folder: "../../examples/seats", Patterns: []string{"."}}
	report := explore(t, options, "", 500)["TestOneSeatOneGuest"]
	if report.Verdict != search.Violated || !strings.Contains(detail(report.Outcome), "Server.book#2") {
		t.Fatalf("got %s", detail(report.Outcome))
	}
	command, err := Debug(t.Context(), options, report.Failed, t.TempDir()+"/with space")
	if err != nil {
		t.Fatal(err)
	}
	const dlv = `dlv() { cd "$3" && env LOCKSTEP_KEPT="$LOCKSTEP_KEPT" LOCKSTEP_TEST_JOB="$LOCKSTEP_TEST_JOB" "$4"; }; `
	shell := exec.CommandContext(t.Context(), "sh", "-c", dlv+command)
	shell.Stderr = os.Stderr
	output, _ := shell.Output()
	if want := "2 guests have booked one seat\nVIOLATED test: fails at seats_test.go"; !strings.Contains(string(output), want) ||
		shell.ProcessState.ExitCode() != 1 {
		t.Errorf("%s printed %s", command, output)
	}
}
