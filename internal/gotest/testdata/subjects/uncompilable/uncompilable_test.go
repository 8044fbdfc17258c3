package uncompilable

import "testing"

func TestNothing(t *testing.T) { missing() }
