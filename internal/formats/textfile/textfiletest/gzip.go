// Package textfiletest makes inputs for the tests of packages that read users' files.
package textfiletest

import (
	"bytes"
	"compress/gzip"
	"errors"
	"testing"
)

// Gzip returns content as a gzip file.
func Gzip(t testing.TB, content string) string {
	t.Helper()
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := writer.Write([]byte(content))
	if err := errors.Join(err, writer.Close()); err != nil {
		t.Fatal(err)
	}
	return packed.String()
}
