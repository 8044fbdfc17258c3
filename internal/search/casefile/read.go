package casefile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/lockstep/lockstep/internal/search"
)

// MaxBytes is the largest case file that opens. encoding/json limits nesting to 10,000 levels.
const MaxBytes = 1 << 30

// NewInput returns an empty input of the named suite, or says why there is none.
type NewInput func(suite string) (search.Input, error)

// Load reads and validates the case at path.
func Load(path string, newInput NewInput) (*Case, error) {
	data, err := ReadFile(path)
	if err != nil {
		return nil, err
	}
	loaded, err := Decode(data, newInput)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return loaded, nil
}

// ReadFile reads a regular file of at most MaxBytes.
func ReadFile(path string) ([]byte, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", path)
	case info.Size() > MaxBytes:
		return nil, fmt.Errorf("%s has %d bytes, and the limit is %d", path, info.Size(), MaxBytes)
	}
	return os.ReadFile(path)
}

// Decode parses and validates a case in UTF-8. An unknown field is refused, because in a
// file that people edit it is a typing error that would change the case silently.
func Decode(data []byte, newInput NewInput) (*Case, error) {
	// An editor ends even a truncated file with a line break, which may land inside a string.
	data = bytes.TrimRight(bytes.TrimPrefix(data, []byte("\ufeff")), " \t\r\n")
	if err := checkVersion(data); err != nil {
		return nil, err
	}
	var file document
	if err := DecodeStrictly(data, &file); err != nil {
		return nil, err
	}
	if file.Mode != Exact && file.Mode != Sampled && file.Mode != Real {
		return nil, fmt.Errorf("unknown mode %q", file.Mode)
	}
	input, err := newInput(file.Suite)
	if err != nil {
		return nil, err
	}
	if len(file.Input) == 0 || string(file.Input) == "null" {
		return nil, errors.New(`the case has no "input"`)
	}
	if err := DecodeInput(file.Input, input); err != nil {
		return nil, fmt.Errorf("input: %w", err)
	}
	decoded := &Case{
		Suite: file.Suite, Package: file.Package, Mode: file.Mode, Seed: file.Seed, Fault: file.Fault,
		ShrunkFrom: file.ShrunkFrom,
	}
	decoded.Input, decoded.Violation, decoded.Subject = input, file.Violation, file.Subject
	decoded.Schedule, err = decodeSchedule(file.Schedule)
	return decoded, err
}

// checkVersion is also where syntax errors surface, with their line.
func checkVersion(data []byte) error {
	var header struct {
		Version *int `json:"version"`
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	var syntax *json.SyntaxError
	switch err := decoder.Decode(&header); {
	case errors.Is(err, io.EOF):
		return errors.New("the file is empty")
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("line %d: the file is truncated", lineAt(data, int64(len(data))))
	case errors.As(err, &syntax) && !utf8.Valid(data):
		return errors.New("the file is not text in UTF-8")
	case errors.As(err, &syntax):
		return fmt.Errorf("line %d: not valid JSON: %w", lineAt(data, syntax.Offset), err)
	case err != nil || header.Version == nil:
		return errors.New(`not a case file: it needs a whole number as its "version"`)
	case *header.Version != Version:
		return fmt.Errorf("the case has version %d, and this lockstep reads version %d", *header.Version, Version)
	case len(bytes.TrimSpace(data[decoder.InputOffset():])) > 0:
		return fmt.Errorf("line %d: text follows the case", lineAt(data, decoder.InputOffset()))
	}
	decoder = json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return refuseRepeatedKeys(decoder, data)
}

// DecodeInput fills an empty input in, and refuses one that cannot be run.
func DecodeInput(data []byte, into search.Input) error {
	if err := DecodeStrictly(data, into); err != nil {
		return err
	}
	return into.Validate()
}

// DecodeStrictly decodes the first JSON value, and refuses a field that into does not have.
func DecodeStrictly[T any](data []byte, into T) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	var mismatch *json.UnmarshalTypeError
	switch err := decoder.Decode(into); {
	case errors.As(err, &mismatch):
		return fmt.Errorf("field %q: found %s, expected %s", mismatch.Field, mismatch.Value, mismatch.Type)
	case err != nil:
		return errors.New(strings.TrimPrefix(err.Error(), "json: "))
	}
	return nil
}

// refuseRepeatedKeys reads one valid value. encoding/json would let the last key win.
func refuseRepeatedKeys(decoder *json.Decoder, data []byte) error {
	opening, err := decoder.Token()
	if _, nested := opening.(json.Delim); !nested {
		return err
	}
	seen := map[string]bool{}
	for decoder.More() {
		if opening == json.Delim('{') {
			token, _ := decoder.Token() // the value is valid
			key := strings.ToLower(fmt.Sprint(token))
			if seen[key] {
				return fmt.Errorf("line %d: the key %q is repeated", lineAt(data, decoder.InputOffset()), key)
			}
			seen[key] = true
		}
		if err := refuseRepeatedKeys(decoder, data); err != nil {
			return err
		}
	}
	_, err = decoder.Token()
	return err
}

func lineAt(data []byte, offset int64) int {
	return 1 + bytes.Count(data[:min(offset, int64(len(data)))], []byte("\n"))
}
