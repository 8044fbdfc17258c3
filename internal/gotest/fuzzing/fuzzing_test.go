package fuzzing

import (
	"bytes"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func argumentsOf(values ...any) Arguments {
	var arguments Arguments
	for _, value := range values {
		arguments = append(arguments, ArgumentOf(reflect.ValueOf(value)))
	}
	return arguments
}

func everyType() Arguments {
	return argumentsOf([]byte("\xff\n\")"), "é\x00", true, float32(-1.5), math.NaN(),
		-1, int8(-128), int16(3), 'r', int64(math.MinInt64), uint(1), byte(2), uint16(3), uint32(4), uint64(math.MaxUint64))
}

func TestMutationsKeepTheirTypesAndSurviveAsText(t *testing.T) {
	first := everyType()
	corpus, changed := NewCorpus([]Arguments{first}), make([]bool, len(first))
	corpus.Learn([][]byte{[]byte("constant")})
	for seed := range uint64(3000) {
		next := corpus.Next(seed)
		if parsed := ParseArguments(next.String()); parsed.String() != next.String() || Compare(parsed, next) != 0 {
			t.Fatalf("%s reads back as %s", next, parsed)
		}
		for i, each := range next {
			if each.Value().Type() != first[i].Value().Type() {
				t.Fatalf("%v became %v", first[i], each)
			}
			changed[i] = changed[i] || each.String() != first[i].String()
		}
	}
	if slices.Contains(changed, false) || first.String() != everyType().String() {
		t.Errorf("changed %v, and left the seed as %s", changed, first)
	}
}

func TestOnlyWhatReachesSomethingNewIsKept(t *testing.T) {
	corpus := NewCorpus([]Arguments{argumentsOf("first"), argumentsOf("second")})
	if next := corpus.Next(0); next.String() != "string(\"second\")\n" {
		t.Errorf("the second input is %s", next)
	}
	for _, offer := range []struct {
		edge  uint64
		count int
		kept  bool
	}{{1, 1, true}, {1, 1, false}, {2, 1, true}, {1, 2, true}, {1, 40, true}, {1, 41, false}} {
		if corpus.Offer(argumentsOf("x"), []Feature{FeatureOf(offer.edge, offer.count)}) != offer.kept {
			t.Errorf("want %+v", offer)
		}
	}
}

func least(best Arguments, fails func(Arguments) bool) string {
	for improved := true; improved; {
		improved = false
		for smaller := range best.Smaller() {
			if fails(smaller) && Compare(smaller, best) < 0 {
				best, improved = smaller, true
				break
			}
		}
	}
	return strings.Join(strings.Fields(best.String()), " ")
}

func TestArgumentsShrink(t *testing.T) {
	got := least(argumentsOf("the keys", -1000, 7.75, true), func(a Arguments) bool {
		return strings.Contains(a[0].Value().String(), "key") && a[1].Value().Int() < -40 && a[2].Value().Float() > 2
	})
	if want := `string("key") int(-41) float64(3) bool(false)`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestBytesThatAreDealtOutInTurnShrink(t *testing.T) {
	got := least(argumentsOf([]byte("axb.c.-y-z")), func(a Arguments) bool {
		var hands [2][]byte
		for i, each := range a[0].Value().Bytes() {
			if each >= 'a' {
				hands[i%2] = append(hands[i%2], each)
			}
		}
		return bytes.Equal(hands[0], []byte("abc")) && bytes.Equal(hands[1], []byte("xyz"))
	})
	if want := `[]byte("axbycz")`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestBadTextIsRefused(t *testing.T) {
	if err := make(Arguments, 1).Validate(); err == nil || everyType().Validate() != nil {
		t.Errorf("an argument with no value gives %v", err)
	}
	for _, text := range []string{
		"", "3", "(3)", "int(3", "int8(128)", "uint(-1)", "string(x)", `[]byte("x)`, "bool(maybe)", "complex64(1)",
		"math.Float32frombits(0x100000000)",
	} {
		if err := new(Argument).UnmarshalText([]byte(text)); err == nil || !strings.Contains(err.Error(), "is not written") {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
