// Package withc calls C, whose state only a fresh process resets.
package withc

// #include <unistd.h>
// static int calls;
// static int count(void) { return ++calls; }
import "C"

func count() int { return int(C.count()) }

func block() {
	C.pause() // want TestBlockingC inconclusive: is stuck
}
