package check

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/lockstep/lockstep/internal/driver"
	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/splitmix"
	"github.com/lockstep/lockstep/internal/search/strategy"
)

// A fuzzer's bytes are one byte that gives the length of the schedule, the
// schedule, and then the workload. Every string of bytes is a case.

// schedulesPerFuzzInput counts the schedule that the bytes spell, and some from
// the portfolio, since coverage says little about which schedules are new.
const schedulesPerFuzzInput = 4

// RunBytes runs the case that a fuzzer's bytes stand for, on a driver from NewDriver.
func RunBytes(ctx context.Context, of *driver.Driver, data []byte) (driver.Outcome, error) {
	var turns, workload []byte
	if len(data) > 0 {
		length := min(int(data[0]), len(data)-1)
		turns, workload = data[1:1+length], data[1+length:]
	}
	input := inputFromBytes(of.Target.(*target).generator, workload)
	if err := input.Validate(); err != nil {
		return driver.Outcome{}, fmt.Errorf("suite %s cannot run the case that the bytes give: %w", of.Name, err)
	}
	limits := driver.Usual()
	limits.Schedules = schedulesPerFuzzInput
	limits.First = []search.Strategy{&byteStrategy{turns: turns, then: strategy.NewRandom(hashOf(turns))}}
	return of.Sample(ctx, of.CaseOf(input, hashOf(data)), limits), nil
}

func hashOf(data []byte) uint64 {
	hash := fnv.New64a()
	_, _ = hash.Write(data) // a hash does not fail
	return hash.Sum64()
}

// inputFromBytes feeds the suite's own generator. rapid wants eight bytes for
// each draw and skips an input that runs out, so every two bytes are spread into
// a word, and zeros, which draw the simplest values, follow the last.
func inputFromBytes(draw *rapid.Generator[seamrun.Input], workload []byte) seamrun.Input {
	for padding := 1 << 10; padding <= 1<<16; padding *= 8 {
		words := make([]byte, 8*(len(workload)/2+padding))
		for i := range len(workload) / 2 {
			binary.LittleEndian.PutUint64(words[8*i:], splitmix.Mix(uint64(binary.LittleEndian.Uint16(workload[2*i:]))))
		}
		if input := drawFromWords(draw, words); input != nil {
			return input
		}
	}
	return draw.Example(int(hashOf(workload)))
}

// drawFromWords returns nil if the words do not suffice. MakeFuzz is rapid's only
// way in for bytes; it ends its goroutine to skip, and reports to a T that no one reads.
func drawFromWords(draw *rapid.Generator[seamrun.Input], words []byte) (input seamrun.Input) {
	quietly := rapid.Custom(func(t *rapid.T) bool {
		input = draw.Draw(t, "")
		return true // rapid would print the whole input otherwise
	})
	done := make(chan struct{})
	go func() {
		defer close(done)
		rapid.MakeFuzz(func(t *rapid.T) { quietly.Draw(t, "") })(new(testing.T), words)
	}()
	<-done
	return input
}

// A byteStrategy spends one byte on each turn: four bits pick the thread and
// four the length. When the bytes run out, another strategy goes on.
type byteStrategy struct {
	turns []byte
	left  int // steps of the current turn
	then  search.Strategy
}

var turnLengths = [16]int{1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 16, 24, 32, 64, 256, 4096}

func (b *byteStrategy) Pick(state *search.State) search.ThreadID {
	b.left--
	switch {
	case len(state.Enabled) == 1 || b.left > 0 && state.LastEnabled && !state.Spinning:
		return state.Unpreempted()
	case len(b.turns) == 0:
		return b.then.Pick(state)
	}
	next := b.take()
	b.left = turnLengths[next&15]
	return state.Enabled[next>>4%len(state.Enabled)]
}

func (b *byteStrategy) Choose(state *search.State, n int) int {
	if len(b.turns) == 0 {
		return b.then.Choose(state, n)
	}
	return b.take() % n
}

func (b *byteStrategy) take() int {
	next := b.turns[0]
	b.turns = b.turns[1:]
	return int(next)
}

const fuzzFileHeader = "go test fuzz v1"

// IsFuzzFile reports whether text is that of a file which `go test -fuzz` wrote.
func IsFuzzFile(text []byte) bool { return bytes.HasPrefix(text, []byte(fuzzFileHeader)) }

// ParseFuzzFile returns the bytes in such a file.
func ParseFuzzFile(text []byte) ([]byte, error) {
	value := strings.TrimSpace(strings.TrimPrefix(string(text), fuzzFileHeader))
	quoted, opened := strings.CutPrefix(value, "[]byte(")
	quoted, closed := strings.CutSuffix(quoted, ")")
	data, err := strconv.Unquote(quoted)
	if !opened || !closed || err != nil {
		return nil, errors.New(`line 2: a fuzz file of a suite holds one whole []byte("...") value`)
	}
	return []byte(data), nil
}
