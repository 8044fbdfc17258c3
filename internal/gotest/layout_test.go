package gotest

import "testing"

// crypto/sha1 adds itself to crypto/internal/impl in every run, so memory grows unless that is put back.
func TestCachesLastButRegistriesArePutBack(t *testing.T) {
	for name, want := range map[string]bool{
		"runtime": true, "sync": true, "reflect": true, "crypto/internal/fips140": true,
		"crypto/internal/impl": false, "os": false, "math/big": false,
	} {
		if got := lasts(name); got != want {
			t.Errorf("lasts(%q) = %v, want %v", name, got, want)
		}
	}
}
