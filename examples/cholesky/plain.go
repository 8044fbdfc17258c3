package main

import (
	"errors"
	"math"
	"math/rand/v2"
)

var errIndefinite = errors.New("the matrix is not positive definite")

// factorize overwrites the lower triangle of a row-major matrix A of the given
// order with the L for which L Lᵀ = A.
func factorize(matrix []float64, order int) error {
	for i := range order {
		row := matrix[i*order:]
		for j := range i {
			above := matrix[j*order:]
			row[j] = (row[j] - dot(row[:j], above)) / above[j]
		}
		square := row[i] - dot(row[:i], row)
		if !(square > 0) { // also true of NaN
			return errIndefinite
		}
		row[i] = math.Sqrt(square)
	}
	return nil
}

// dot multiplies x with as many leading elements of y.
func dot(x, y []float64) float64 {
	y = y[:len(x)]
	sum := 0.0
	for i := range x {
		sum += x[i] * y[i]
	}
	return sum
}

// randomMatrix returns the lower triangle of a symmetric matrix, which is
// positive definite because its diagonal dominates.
func randomMatrix(order int, random *rand.Rand) []float64 {
	matrix := make([]float64, order*order)
	for i := range order {
		for j := range i {
			matrix[i*order+j] = 2*random.Float64() - 1
		}
		matrix[i*order+i] = float64(order) + random.Float64()
	}
	return matrix
}

func largestDifference(a, b []float64) float64 {
	largest := 0.0
	for i := range a {
		largest = max(largest, math.Abs(a[i]-b[i]))
	}
	return largest
}
