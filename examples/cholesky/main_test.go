package main

import (
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestPlainFindsAKnownFactor(t *testing.T) {
	matrix := []float64{4, 0, 0, 6, 10, 0, -2, 2, 42}
	if err := factorize(matrix, 3); err != nil {
		t.Fatal(err)
	}
	if want := []float64{2, 0, 0, 3, 1, 0, -1, 5, 4}; !slices.Equal(matrix, want) {
		t.Errorf("factor is %v, want %v", matrix, want)
	}
}

func TestReplaysAgreeWithPlain(t *testing.T) {
	// 20 tiles make 1,540 tasks, more than a Definition holds by default.
	for _, tiling := range []tiling{{1, 1}, {1, 5}, {5, 1}, {6, 7}, {20, 2}} {
		var out strings.Builder
		if err := run(&out, tiling, 3); err != nil {
			t.Errorf("%+v: %v", tiling, err)
		} else if !strings.Contains(out.String(), "matrix 2: ") {
			t.Errorf("%+v printed:\n%s", tiling, &out)
		}
	}
}

func TestIndefiniteMatrixFailsAndTheNextOneWorks(t *testing.T) {
	tiling := tiling{4, 3}
	f, err := newFactorizer(tiling)
	if err != nil {
		t.Fatal(err)
	}
	matrix := randomMatrix(tiling.order(), rand.New(rand.NewPCG(3, 4)))
	good := tiling.pack(matrix)
	bad := slices.Clone(good)
	bad[tiling.start(2, 2)] = -1

	if err := f.factorize(t.Context(), bad); !errors.Is(err, errIndefinite) || !strings.Contains(err.Error(), "potrf 2") {
		t.Errorf("got %v, want task potrf 2 to report %v", err, errIndefinite)
	}
	if err := errors.Join(f.factorize(t.Context(), good), factorize(matrix, tiling.order())); err != nil {
		t.Fatal(err)
	}
	want := tiling.pack(matrix)
	if difference := largestDifference(good, want); !(difference <= tolerance) {
		t.Errorf("the factors differ by %g", difference)
	}
	if largestDifference(bad, want) <= tolerance {
		t.Error("an unfinished factor passes the comparison")
	}
}

func TestRefusesBadSizes(t *testing.T) {
	for _, tiling := range []tiling{{0, 1}, {33, 1}, {1, -1}, {1, 257}} {
		if run(io.Discard, tiling, 1) == nil {
			t.Errorf("%+v was accepted", tiling)
		}
	}
}
