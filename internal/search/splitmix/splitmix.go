// Package splitmix is the arithmetic of SplitMix64 (Steele, Lea and Flood, OOPSLA
// 2014): one word of state, so that seeding costs nothing, and the same numbers
// in every version of Go.
package splitmix

// Step is what a generator adds to its state before it mixes it.
const Step = 0x9e3779b97f4a7c15

// Mix scrambles a word. It is a bijection.
func Mix(word uint64) uint64 {
	word = (word ^ word>>30) * 0xbf58476d1ce4e5b9
	word = (word ^ word>>27) * 0x94d049bb133111eb
	return word ^ word>>31
}
