// The constants that code compares with, if it is built for fuzzing.

package runtime

// A lockstepConstant has no pointer, since a comparison can be anywhere, and what it compares may be on a stack.
type lockstepConstant struct {
	length uint8
	bytes  [31]byte
}

// lockstepConstants has each in the slot that its hash gives, until another takes that.
var lockstepConstants [2048]lockstepConstant

func lockstepConstantFor(key uint64) *lockstepConstant {
	return &lockstepConstants[key*0x9e3779b97f4a7c15>>32%uint64(len(lockstepConstants))]
}

// LockstepComparedNumber notes a constant of so many bytes.
func LockstepComparedNumber(number uint64, size uintptr) {
	slot := lockstepConstantFor(number + uint64(size)<<56)
	slot.length = uint8(size)
	for i := range size {
		slot.bytes[i] = byte(number >> (8 * i))
	}
}

// LockstepComparedStrings notes both, since either may be the constant.
func LockstepComparedStrings(first, second string, place uint) {
	for i, text := range [...]string{first, second} {
		slot := lockstepConstantFor(uint64(2*place) + uint64(i))
		slot.length = uint8(copy(slot.bytes[:], text))
	}
}

// LockstepCompared returns copies of the constants that have been noted.
func LockstepCompared() (constants [][]byte) {
	for i := range lockstepConstants {
		if slot := &lockstepConstants[i]; slot.length > 0 {
			constants = append(constants, append([]byte(nil), slot.bytes[:slot.length]...))
		}
	}
	return constants
}
