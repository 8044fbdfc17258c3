package history

import (
	"strings"
	"testing"
)

func TestTheTableShowsWhichCallsOverlap(t *testing.T) {
	got := History{
		{Goroutine: 2, Text: "Take()", Began: 7},
		{Goroutine: 2, Text: "Put(\t\"é\"\n)", Began: 4, Ended: 5},
		{Goroutine: 1, Text: "Len()", Result: "0", Began: 3, Ended: 6},
		{Goroutine: 0, Text: "Get(1)", Result: "2", Began: 1, Ended: 2},
	}.Table()
	want := strings.TrimSpace(`
| alone      | goroutine 1  | goroutine 2             |
| Get(1) = 2 |              |                         |
|            | Len() begins |                         |
|            |   :          | Put( "é" )              |
|            | returns 0    |                         |
|            |              | Take() has not returned |`)
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
