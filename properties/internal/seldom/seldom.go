// Package seldom draws the features that are too costly, or too dull, for every case.
package seldom

import "pgregory.net/rapid"

// Draw is true about one time in 2^flips. Unlike rapid's integers, its booleans have no bias.
func Draw(t *rapid.T, label string, flips int) bool {
	for range flips {
		if !rapid.Bool().Draw(t, label) {
			return false
		}
	}
	return true
}
