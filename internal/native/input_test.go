package native_test

import (
	"testing"

	"github.com/lockstep/lockstep/internal/native"
)

func TestCommandTellsProgramsApart(t *testing.T) {
	filtered := []string{"--gtest_filter=A.*", "--gtest_random_seed=3", "--gtest_output=xml"}
	for want, input := range map[string]native.Input{
		"tests":                         {Program: "tests"},
		"./tests":                       {Program: "./build/../tests"},
		"build/tests":                   {Program: "./build//tests"},
		"/build/tests":                  {Program: "/build/tests"},
		"'./a b'":                       {Program: "./a b"},
		"./a b":                         {Program: "./a", Arguments: []string{"b"}},
		"./a 'b c' ''":                  {Program: "./a", Arguments: []string{"b c", ""}},
		"./tests --gtest_random_seed=3": {Program: "./tests", Arguments: filtered, Test: "A.B"},
		// The filter says what a script runs.
		"./script '--gtest_filter=A.*'": {Program: "./script", Arguments: filtered[:1]},
	} {
		if got := input.Command(); got != want {
			t.Errorf("%+v has the command %q, want %q", input, got, want)
		}
	}
}
