// This file is added to package rapid. It is compiled with the language version of rapid's go.mod.

package rapid

import (
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"unicode"
)

// lockstepCheck runs a property once, on the words that the executor gives. It reports false for a
// stand-in for testing.T, which may be there to see a property fail, and leaves that to rapid.
func lockstepCheck(test tb, prop func(*T)) bool {
	var property *testing.LockstepProperty
	if real, isT := test.(*testing.T); isT {
		property = real.LockstepBeginProperty()
	}
	if property == nil {
		flags.nofailfile = true
		return false
	}
	test.Helper()
	stream := &lockstepStream{property: property}
	if file := property.PickFile(); file >= 0 {
		stream.readFailFile(test.Name(), file)
	}
	err := checkOnce(newT(test, stream, true, nil), func(t *T) {
		test.Helper()
		defer lockstepReportPanic()
		prop(t)
	})
	switch {
	case err == nil || err.isInvalidData():
	case err.data == stopTest(noValidActionsMsg) && property.LacksWords():
		err = nil // past the end of a tape, every draw gives the first action, which may be one that is skipped
	case err.isStopTest():
		test.Fatal(err)
	default:
		test.Fatalf("panic: %v\n%s", err, err.traceback)
	}
	property.End(err == nil)
	return true
}

// lockstepReportPanic ends the run while the stack still shows where the panic came from.
func lockstepReportPanic() {
	switch value := recover(); value.(type) {
	case nil:
	case invalidData, stopTest, *testError: // the last is what SyncTest has caught
		panic(value)
	default:
		runtime.LockstepPanics(value)
	}
}

// lockstepFails ends the run at the first failure, so that the schedule ends with its cause.
// A T that logs to the test is a property's or a fuzz target's, and not one that rapid only tries out.
func (t *T) lockstepFails() {
	if _, isT := t.tb.(*testing.T); isT && t.tbLog {
		t.tb.Helper()
		t.tb.Fail()
	}
}

// lockstepShows takes the lines in which Draw shows a value, and keeps them apart from the test's log.
func (t *T) lockstepShows(format string, args []interface{}) bool {
	stream, _ := t.s.(*lockstepStream)
	if stream == nil || !t.tbLog || !strings.HasPrefix(format, "[rapid] draw ") {
		return false
	}
	stream.property.Drew(fmt.Sprintf(format, args...))
	return true
}

// lockstepListNow leaves the default tables to lockstepList.
func lockstepListNow(isDefault bool, table *unicode.RangeTable) []rune {
	if isDefault {
		return defaultRunes
	}
	return expandRangeTable(table, table)
}

func (g *runeGen) lockstepList(index int) []rune {
	if g.default_ {
		return expandRangeTable(defaultTables[index], defaultTables[index])
	}
	return g.tables[index]
}

// A lockstepStream is a bitStream.
type lockstepStream struct {
	property *testing.LockstepProperty
	depth    int
	label    string // of the group that began last

	// fromFile says that the words are those of a fail file, which has so many left.
	fromFile bool
	words    []uint64
}

// readFailFile does nothing if the test has no file of that index, or if rapid itself would ignore it.
func (s *lockstepStream) readFailFile(test string, index int) {
	files, _ := filepath.Glob(failFilePattern(test))
	if index < len(files) {
		_, _, words, err := loadFailFile(files[index])
		s.words, s.fromFile = words, err == nil
	}
}

func (s *lockstepStream) drawBits(n int) uint64 {
	var offered uint64
	if len(s.words) > 0 {
		offered, s.words = s.words[0], s.words[1:]
	}
	isFraction := s.label == biasLabel || s.label == coinFlipLabel
	s.label = ""
	return s.property.Draw(n, isFraction, s.fromFile, offered)
}

// beginGroup returns the depth to go back to. A panic may skip the ends of the groups in between.
func (s *lockstepStream) beginGroup(label string, standalone bool) int {
	depth := s.depth
	s.label = label
	if standalone {
		s.depth++
		s.property.Open(strings.HasSuffix(label, repeatLabel))
	}
	return depth
}

func (s *lockstepStream) endGroup(depth int, _ bool) {
	if depth < s.depth {
		s.depth = depth
		s.property.CloseTo(depth)
	}
}
