package tape

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func parse(t *testing.T, text string) Tape {
	t.Helper()
	var parsed Tape
	if err := parsed.UnmarshalText([]byte(text)); err != nil {
		t.Fatal(err)
	}
	return parsed
}

// drawLists draws as rapid does for a slice of slices of bytes.
func drawLists(r *Recorder, offer func() uint64) (lists [][]uint64) {
	loop := func(depth int, body func()) {
		r.Open(Value)
		for {
			r.Open(Element)
			if r.Draw(Fraction, 2, offer()) == 0 {
				r.CloseTo(depth)
				return
			}
			body()
			r.CloseTo(depth + 1)
		}
	}
	loop(0, func() {
		list := []uint64{}
		loop(2, func() { list = append(list, r.Draw(Word, 8, offer())) })
		lists = append(lists, list)
	})
	return lists
}

func play(played Tape) ([][]uint64, Tape) {
	r := &Recorder{Playing: true, Played: played}
	return drawLists(r, func() uint64 { return 1 }), r.Tape()
}

func equal(a, b [][]uint64) bool { return slices.EqualFunc(a, b, slices.Equal) }

func TestATapePlaysWhatItRecorded(t *testing.T) {
	for seed := range uint64(200) {
		r := new(Recorder)
		drawn := drawLists(r, rand.New(rand.NewPCG(seed, 0)).Uint64)
		played, again := play(parse(t, r.Tape().String()))
		if !equal(drawn, played) || !slices.Equal(again, r.Tape()) {
			t.Fatalf("seed %d: drew %v as %v, and played %v as %v", seed, drawn, r.Tape(), played, again)
		}
	}
}

func TestOnePartOfATapeDoesNotShiftAnother(t *testing.T) {
	for text, want := range map[string][][]uint64{
		"":                            nil,
		"([([7][8][])][([9][])][])":   {{7, 8}, {9}},
		"([([7 5 (5)][8])][([9])])":   {{7, 8}, {9}}, // with more than is used
		"([([()][8])][0][([1ff][])])": {{0, 8}, {}, {0xff}},
	} {
		if got, _ := play(parse(t, text)); !equal(got, want) {
			t.Errorf("%s plays %v, want %v", text, got, want)
		}
	}
}

func TestSmallerTapesLeadToTheLeast(t *testing.T) {
	fails := func(lists [][]uint64) bool {
		return slices.ContainsFunc(lists, func(list []uint64) bool { return len(list) > 1 && slices.Max(list) >= 100 })
	}
	best := parse(t, "([([1][2][])][([3][f0][4][5][])][([6][])][])")
	for improved := true; improved; {
		improved = false
		for smaller := range best.Smaller() {
			if lists, used := play(smaller); fails(lists) && Compare(used, best) < 0 {
				best, improved = used, true
				break
			}
		}
	}
	if lists, _ := play(best); !equal(lists, [][]uint64{{0, 100}}) && !equal(lists, [][]uint64{{100, 0}}) {
		t.Errorf("shrank to %v", lists)
	}
	if best.Operations() != 2 {
		t.Errorf("%v has %d operations", best, best.Operations())
	}
}

func TestAPropertyCannotDrawZerosForEver(t *testing.T) {
	r := &Recorder{Playing: true}
	for draws := 0; !r.IsFull(); draws++ {
		if r.Draw(Word, 8, 1) != 0 || draws > MostTokens {
			t.Fatalf("after %d draws", draws)
		}
	}
}

func TestBadTextIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"(1": `"(" that is never closed`, "1)": `")" that closes nothing`, "([)]": `")" that closes nothing`,
		"(zz)": `"zz", which is no`, ".": `".", which is no`, "10000000000000000": "no 64-bit", "-1": `"-1"`,
		strings.Repeat("(", MostTokens+1): "more than 2000000",
	} {
		if err := new(Tape).UnmarshalText([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20s: got %v, want %s", text, err, want)
		}
	}
}
