package channels

import (
	"flag"
	"fmt"
	"os"
	"testing"
)

var (
	seed = flag.Uint64("program", 0, "the seed of the program")
	log  = flag.String("log", "", "the file to which the outcome is added")
)

func TestProgram(t *testing.T) {
	outcome := Generate(*seed).Run()
	file, err := os.OpenFile(*log, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	fmt.Fprintln(file, outcome)
}
