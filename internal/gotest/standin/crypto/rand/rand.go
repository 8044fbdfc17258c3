// Package rand stands in for crypto/rand with bytes that a replay can repeat.
package rand

import (
	"encoding/base32"
	"io"

	"github.com/lockstep/lockstep/internal/gotest/standin/math/rand"
)

// Reader is rand.Reader.
var Reader io.Reader = reader{}

type reader struct{}

func (reader) Read(p []byte) (int, error) { return rand.Read(p) }

// Read is rand.Read.
func Read(p []byte) (int, error) { return io.ReadFull(Reader, p) }

// Text is rand.Text.
func Text() string {
	const length = 26
	var random [length]byte
	_, _ = rand.Read(random[:]) // it never fails
	return base32.StdEncoding.EncodeToString(random[:])[:length]
}
