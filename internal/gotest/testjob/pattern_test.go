package testjob

import (
	"strings"
	"testing"
)

func TestAPatternGivesEachTestItsSubtests(t *testing.T) {
	for pattern, want := range map[string]string{
		"": "^A$", "TestA": "^A$", "TestB": "", "TestA/x|TestB": "^A$/x", "TestA/x|TestA": "^A$",
		"A/x/y|B/z|Test/w": "^A$/x/y|^A$/w", "(A|B)/[/|]": "^A$/[/|]", `B\|A`: "",
	} {
		parsed, err := ParsePattern(pattern)
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		if subtests, selected := parsed.Select("TestA"); selected {
			got = strings.TrimPrefix((&Input{Subtests: subtests}).RunFlag("^A$"), "-test.run=")
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", pattern, got, want)
		}
	}
}

func TestACaseCannotChooseAFileToWrite(t *testing.T) {
	input := Input{Package: "p", Test: "TestA", Flags: "short=true\ncpuprofile=/etc/passwd"}
	if err := input.Validate(); err == nil || !strings.Contains(err.Error(), "cpuprofile") {
		t.Errorf("got %v", err)
	}
}

func TestSkippingKeepsTheUsersPattern(t *testing.T) {
	const want = `-test.skip=Slow|^TestA$/^a\.b$`
	if got := (&Input{Flags: "skip=Slow"}).SkipFlag([]string{"TestA/a.b"}); got != want {
		t.Errorf("got %s", got)
	}
}
