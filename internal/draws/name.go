package draws

import (
	"fmt"
	"regexp"
	"strings"
)

// callMark numbers the second and later calls of sim.Check in one test. The
// testing package allows no space in a name.
const callMark = " call "

// CallName is the suite of the cases that a test's so-manyth call of sim.Check saves.
func CallName(test string, call int) string {
	if call == 1 {
		return test
	}
	return fmt.Sprint(test, callMark, call)
}

// RunPattern is the -run pattern of the test or subtest that makes a call, and of no other.
func RunPattern(call string) string {
	test, _, _ := strings.Cut(call, callMark)
	return "^" + strings.ReplaceAll(regexp.QuoteMeta(test), "/", "$/^") + "$"
}

// TestOf is the top-level test that makes a call.
func TestOf(call string) string { return call[:strings.IndexAny(call+" ", "/ ")] }
