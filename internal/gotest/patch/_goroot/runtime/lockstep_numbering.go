package runtime

import "unsafe"

// A lockstepNumbering numbers addresses from 1, in order of first use. It cannot be a map, since maps use it.
type lockstepNumbering struct {
	slots []lockstepSlot // open addressing; the length is a power of two
	used  int
	last  int32
}

type lockstepSlot struct {
	address unsafe.Pointer
	number  int32
}

const lockstepFewestSlots = 128

func (n *lockstepNumbering) number(address unsafe.Pointer) int32 {
	if 2*n.used >= len(n.slots) {
		old := n.slots
		n.slots = make([]lockstepSlot, max(lockstepFewestSlots, 4*len(old)))
		for _, slot := range old {
			if slot.address != nil {
				*n.find(slot.address) = slot
			}
		}
	}
	slot := n.find(address)
	if slot.address == nil {
		n.used++
		n.last++
		slot.address, slot.number = address, n.last
	}
	return slot.number
}

func (n *lockstepNumbering) find(address unsafe.Pointer) *lockstepSlot {
	for index := uint64(uintptr(address)) * 0x9e3779b97f4a7c15 >> 32; ; index++ {
		slot := &n.slots[index&uint64(len(n.slots)-1)]
		if slot.address == nil || slot.address == address {
			return slot
		}
	}
}

// forget lets go of the objects. One that is used again gets a new number.
func (n *lockstepNumbering) forget() {
	if len(n.slots) > 16*max(n.used, lockstepFewestSlots) {
		n.slots = nil
	}
	clear(n.slots)
	n.used = 0
}
