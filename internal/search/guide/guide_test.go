package guide_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/guide"
)

// A lock opens one digit at a time, so each right digit is a feature, and chance alone hardly opens it.
type lock struct {
	Fixed  int
	Digits []digit
	Spare  *digit
}

type digit struct{ Value int }

const length = 6

func (l *lock) Operations() int { return len(l.Digits) }
func (l *lock) String() string  { return fmt.Sprint(l.Digits) }

func (l *lock) Validate() error {
	if len(l.Digits) != length {
		return errors.New("wrong length")
	}
	return nil
}

func (l *lock) features() []search.Feature {
	features := []search.Feature{{}}
	for i, each := range l.Digits {
		if each.Value != i {
			break
		}
		features = append(features, search.Feature{ID: uint64(i + 1)})
	}
	return features
}

func generate(seed uint64) (search.Input, error) {
	random, made := rand.New(rand.NewPCG(seed, 7)), &lock{Fixed: 5}
	for range length {
		made.Digits = append(made.Digits, digit{random.IntN(10)})
	}
	if random.IntN(2) == 0 {
		made.Spare = &digit{random.IntN(10)}
	}
	return made, nil
}

// open returns the inputs that were tried, up to the one that opens the lock.
func open(t *testing.T, corpus *guide.Corpus, seed uint64, most int) (tried []*lock) {
	t.Helper()
	for index := range uint64(most) {
		plan := corpus.Next(seed<<32 + index)
		before, _ := json.Marshal(plan.Parent)
		input, err := plan.Input(generate)
		if after, _ := json.Marshal(plan.Parent); err != nil || string(after) != string(before) {
			t.Fatalf("the parent %s became %s: %v", before, after, err)
		}
		made := input.(*lock)
		if made.Validate() != nil || made.Fixed != 5 {
			t.Fatalf("%+v is invalid, or has changed what the generator holds fixed", made)
		}
		tried = append(tried, made)
		corpus.Learn(made.features(), 1, func() search.Input { return made })
		if len(made.features()) > length {
			break
		}
	}
	return tried
}

func TestGuidanceReachesWhatChanceWouldNot(t *testing.T) {
	const most = 30_000 // chance needs a million
	for seed := range uint64(5) {
		var corpus guide.Corpus
		tried := open(t, &corpus, seed, most)
		if len(tried) == most || corpus.Inputs()[0].(*lock).Digits[length-2].Value != length-2 {
			t.Errorf("seed %d: after %d cases the best is %v", seed, len(tried), corpus.Inputs()[0])
		}
		if len(corpus.Inputs()) > length+1 {
			t.Errorf("%d inputs are kept for %d features", len(corpus.Inputs()), length+1)
		}
		if again := open(t, new(guide.Corpus), seed, most); !reflect.DeepEqual(again, tried) {
			t.Errorf("seed %d gave other cases the second time", seed)
		}
	}
}

func TestOnlyAMuchCheaperInputReplacesAnother(t *testing.T) {
	var corpus guide.Corpus
	for _, each := range []struct{ steps, kept int }{{1_000_000, -1}, {1000, 1000}, {900, 1000}, {400, 400}, {2000, 400}} {
		corpus.Learn([]search.Feature{{ID: 1}}, each.steps, func() search.Input { return &lock{Fixed: each.steps} })
		kept := -1
		for _, input := range corpus.Inputs() {
			kept = input.(*lock).Fixed
		}
		if kept != each.kept {
			t.Errorf("after an input of %d steps, that of %d is kept, not that of %d", each.steps, kept, each.kept)
		}
	}
}

func TestTimeGoesWhereNewThingsAreFound(t *testing.T) {
	var finding, finished, blind guide.Corpus
	input := func() search.Input { return &lock{} }
	for index := range uint64(1000) {
		finding.Learn([]search.Feature{{ID: index}}, 1, input)
		finished.Learn([]search.Feature{{ID: index % 100}}, 1, input)
	}
	shares := guide.Shares([]*guide.Corpus{&finding, &finished, &blind})
	if shares[0] < 0.6 || slices.Min(shares) < 1.0/6 || math.Abs(shares[0]+shares[1]+shares[2]-1) > 1e-9 {
		t.Errorf("the shares are %v", shares)
	}
}
