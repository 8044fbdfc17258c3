package cores

import (
	"fmt"
	"math/bits"
)

// maskBits is the width of a Mask.
const maskBits = 128

// Mask is a set of one tracker's cores. Local cluster i uses bits 3i to 3i+2,
// so cluster 21 straddles the two words. The zero value is the empty set.
type Mask struct{ low, high uint64 }

// Bit returns the set of just that bit, or the empty set if it is outside 0 to 127.
func Bit(bit int) Mask {
	// A count of 64 or more shifts everything out, which picks the word without a branch.
	return Mask{1 << uint(bit), 1 << uint(bit-64)}
}

// And returns the bits in both sets.
func (m Mask) And(other Mask) Mask { return Mask{m.low & other.low, m.high & other.high} }

// Or returns the bits in either set.
func (m Mask) Or(other Mask) Mask { return Mask{m.low | other.low, m.high | other.high} }

// AndNot returns the bits of m that are not in other.
func (m Mask) AndNot(other Mask) Mask { return Mask{m.low &^ other.low, m.high &^ other.high} }

// Empty reports whether no bit is set.
func (m Mask) Empty() bool { return m.low|m.high == 0 }

// Has reports whether the bit is set.
func (m Mask) Has(bit int) bool { return !m.And(Bit(bit)).Empty() }

// Count returns the number of bits set.
func (m Mask) Count() int { return bits.OnesCount64(m.low) + bits.OnesCount64(m.high) }

// Lowest returns the lowest bit set. For the empty set it returns 128, which no tracker accepts.
func (m Mask) Lowest() int {
	if m.low != 0 {
		return bits.TrailingZeros64(m.low)
	}
	return 64 + bits.TrailingZeros64(m.high)
}

// Rest returns the set without its lowest bit. To visit every bit:
//
//	for ; !m.Empty(); m = m.Rest() { visit(m.Lowest()) }
func (m Mask) Rest() Mask {
	low, borrow := bits.Sub64(m.low, 1, 0)
	return Mask{m.low & low, m.high & (m.high - borrow)}
}

// String returns the mask as 32 hexadecimal digits.
func (m Mask) String() string { return fmt.Sprintf("%016x%016x", m.high, m.low) }

// shiftDown moves every bit down by fewer than 64 places, carrying across the word boundary.
func (m Mask) shiftDown(places uint) Mask {
	return Mask{m.low>>places | m.high<<(64-places), m.high >> places}
}
