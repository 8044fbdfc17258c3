// Package foreign leaves the explorer's control in ways that are slow to detect or to build.
package foreign

// static int answer(void) { return 42; }
import "C"

func answer(answers chan<- int, ask bool) {
	if ask {
		answers <- int(C.answer()) // want TestC inconclusive: calls C.answer
	}
	close(answers)
}
