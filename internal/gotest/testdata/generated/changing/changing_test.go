package changing

import (
	"os"
	"testing"

	"pgregory.net/rapid"
)

var change = os.Getenv("CHANGE")

func TestValue(t *testing.T) {
	t.Run("sibling", rapid.MakeCheck(func(t *rapid.T) {
		rapid.Ptr(rapid.Int(), false).Draw(t, "pointer")
		if !rapid.Bool().Draw(t, "accepted") {
			t.Skip()
		}
	}))
	name, least := "failing", 0
	switch change {
	case "renamed":
		name = "renamed"
	case "other range":
		least = -100
	}
	t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
		if change == "draws first" {
			rapid.IntRange(0, 100).Draw(t, "first")
		}
		rapid.Ptr(rapid.Int(), false).Draw(t, "pointer")
		n := rapid.IntRange(least, least+100).Draw(t, "n")
		if change == "skips" {
			t.Skip()
		}
		if n > 50 && change == "" {
			t.Fatal("too high")
		}
		rapid.Int().Filter(func(n int) bool { return n != 0 }).Draw(t, "later")
	}))
}

// Once fixed, the last action of the case is skipped, and the tape has none to take its place.
func TestMachine(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		held := 0
		t.Repeat(map[string]func(*rapid.T){
			"release": func(t *rapid.T) {
				if held == 0 && change == "fixed" {
					t.Skip()
				}
				if held--; held < 0 {
					t.Fatal("released twice")
				}
			},
			"take": func(*rapid.T) { held++ },
		})
	})
}

func FuzzValue(f *testing.F) {
	f.Fuzz(func(t *testing.T, n int) {
		if change == "skips" {
			t.Skip()
		}
		if n > 5 && change == "" {
			t.Fatal("too high")
		}
	})
}
