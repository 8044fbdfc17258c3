package jsonscan

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/formats/textfile"
)

func scan(text string) *Scanner { return New(&textfile.File{Path: "f", Text: []byte(text)}) }

func TestUint64IsExactOrRefused(t *testing.T) {
	for text, want := range map[string]uint64{
		`4611686018427387913`: 1<<62 + 9, `"18446744073709551615"`: 1<<64 - 1, `"0x1f"`: 31, `"010"`: 10, `3.0`: 3,
		`5e7`: 5e7, `0.0`: 0,
	} {
		scanner := scan(text)
		if got := scanner.Uint64("an id"); got != want || scanner.Finish() != nil {
			t.Errorf("%s: got %d, %v", text, got, scanner.Finish())
		}
	}
	for _, text := range []string{
		`18446744073709551616`, `-1`, `1.5`, `4.611686018427388e18`, `1.00000000000000000001`, `1e-999999999`, `""`,
		`null`, `NaN`, `01`, `[1]`,
	} {
		scanner := scan(text)
		if got := scanner.Uint64("an id"); scanner.Finish() == nil {
			t.Errorf("%s: read as %d", text, got)
		}
	}
}

func TestErrorsGivePlaceAndCause(t *testing.T) {
	for text, want := range map[string]string{
		"{\r\n\"a\": 1,\r\n\"a\": 2}": `f:3:1: duplicate key "a"`,
		`{"é": [1,]}`:                 "f:1:10: JSON allows no trailing comma",
		`{"a": 1 // one`:              "found a comment",
		`{'a': 1}`:                    "a key in double quotes",
		`{"a": tru`:                   "truncated",
		`{"a": "b`:                    "f:1:7: truncated",
		`{"a": "\q"}`:                 "escape",
		"{\"a\": \"b\n}":              "closing quote",
		`{} {}`:                       "after one JSON document",
	} {
		if _, err := Keys(scan(text).file, "a"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got error %v, want %q", text, err, want)
		}
	}
}

// FuzzScanner holds the scanner to the standard library's idea of JSON.
func FuzzScanner(f *testing.F) {
	for _, seed := range []string{`{"a": [1, -2.5e3, "\u00e9\n", null, true], "b": {}}`, `[01]`, `-`, "[]\x00", `"\`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		scanner := scan(text)
		scanner.Skip()
		err := scanner.Finish()
		differsOnPurpose := strings.Contains(text, "NaN") || strings.Contains(text, "Infinity") ||
			strings.Count(text, "[")+strings.Count(text, "{") > textfile.MaxDepth
		if valid := json.Valid([]byte(text)); valid != (err == nil) && !differsOnPurpose {
			t.Fatalf("encoding/json says valid=%t, the scanner says %v", valid, err)
		}
	})
}
