package check

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"hash/fnv"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/lockstep/lockstep/internal/explorer"
	"github.com/lockstep/lockstep/internal/explorer/charset"
	"github.com/lockstep/lockstep/internal/explorer/search"
	"github.com/lockstep/lockstep/internal/explorer/splitmix"
	"github.com/lockstep/lockstep/internal/explorer/strategy"
	"github.com/lockstep/lockstep/internal/suite"
)

// A fuzzer's bytes are one byte that gives the length of the schedule, the
// schedule, and then the workload. Every string of bytes is a case.

// schedulesPerFuzzInput counts the schedule that the bytes spell, and some from
// the portfolio, since coverage says little about which schedules are new.
const schedulesPerFuzzInput = 4

// RunBytes runs the case that a fuzzer's bytes stand for.
func RunBytes(ctx context.Context, runner *explorer.Runner, of suite.Suite, data []byte) (CaseResult, error) {
	var turns, workload []byte
	if len(data) > 0 {
		length := min(int(data[0]), len(data)-1)
		turns, workload = data[1:1+length], data[1+length:]
	}
	generated, err := caseOf(of, inputFromBytes(of, workload), hashOf(data))
	if err != nil {
		return CaseResult{}, err
	}
	spelled := &byteStrategy{turns: turns, then: strategy.NewRandom(hashOf(turns))}
	return new(watcher).explore(ctx, runner, generated, search.Options{
		Seed: generated.Seed, Schedules: schedulesPerFuzzInput, Steps: stepsPerCase, First: spelled,
	}), nil
}

func hashOf(data []byte) uint64 {
	hash := fnv.New64a()
	_, _ = hash.Write(data) // a hash does not fail
	return hash.Sum64()
}

// inputFromBytes feeds the suite's own generator. rapid wants eight bytes for
// each draw and skips an input that runs out, so every two bytes are spread into
// a word, and zeros, which draw the simplest values, follow the last.
func inputFromBytes(of suite.Suite, workload []byte) explorer.Input {
	draw := generator(of, suite.Params{})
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
func drawFromWords(draw *rapid.Generator[explorer.Input], words []byte) (input explorer.Input) {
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
	then  explorer.Strategy
}

var turnLengths = [16]int{1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 16, 24, 32, 64, 256, 4096}

func (b *byteStrategy) Pick(state *explorer.State) explorer.ThreadID {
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

func (b *byteStrategy) Choose(state *explorer.State, n int) int {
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

// IsFuzzFile reports whether content is one of the files that `go test -fuzz` writes.
func IsFuzzFile(content []byte) bool {
	text, err := charset.ToUTF8(content)
	return err == nil && bytes.HasPrefix(text, []byte(fuzzFileHeader))
}

// ParseFuzzFile returns the bytes in a file that `go test -fuzz` wrote.
func ParseFuzzFile(content []byte) ([]byte, error) {
	text, err := charset.ToUTF8(content)
	if err != nil {
		return nil, err
	}
	value := strings.TrimSpace(strings.TrimPrefix(string(text), fuzzFileHeader))
	quoted, opened := strings.CutPrefix(value, "[]byte(")
	quoted, closed := strings.CutSuffix(quoted, ")")
	data, err := strconv.Unquote(quoted)
	if !opened || !closed || err != nil {
		return nil, errors.New(`line 2: a fuzz file of a suite holds one whole []byte("...") value`)
	}
	return []byte(data), nil
}

// ReplayBytes is RunBytes for bytes that have failed before.
func ReplayBytes(ctx context.Context, runner *explorer.Runner, of suite.Suite, data []byte) (Replayed, error) {
	result, err := RunBytes(ctx, runner, of, data)
	return sampled(ctx, explorer.Violation{}, result, "the fuzzer's bytes lead to %s, and none fails"), err
}
