// Putting memory back as it was before the first run.

package runtime

import (
	"internal/goarch"
	"internal/lockstep/gotest/handover"
	"unsafe"
)

// A lockstepRegion is global variables, or an object on the heap.
type lockstepRegion struct {
	start       unsafe.Pointer
	size        uintptr
	hasPointers bool
}

var lockstepImage struct {
	regions []lockstepRegion
	bytes   []byte
	// seen has the objects that the regions point to, and keeps them alive.
	seen lockstepNumbering
}

// LockstepSnapshot records global variables, and all that they lead to on the heap except for the given objects.
// Without the heap, a sync.OnceFunc would stay done after the variable that it sets was put back.
func LockstepSnapshot(ranges []handover.Range, except ...unsafe.Pointer) {
	image, module := &lockstepImage, &firstmoduledata
	for _, object := range except {
		image.seen.number(object)
	}
	for _, each := range ranges {
		start := module.noptrdata + each.Offset
		section, mask := module.data, module.gcdatamask
		if start >= module.bss {
			section, mask = module.bss, module.gcbssmask
		}
		hasPointers := module.data <= start && start < module.edata || module.bss <= start && start < module.ebss
		image.regions = append(image.regions, lockstepRegion{unsafe.Pointer(start), each.Size, hasPointers})
		for word := alignUp(start, goarch.PtrSize); hasPointers && word < start+each.Size; word += goarch.PtrSize {
			if mask.ptrbit((word-section)/goarch.PtrSize) != 0 {
				lockstepFollow(*(*uintptr)(unsafe.Pointer(word)))
			}
		}
	}
	for _, region := range image.regions {
		image.bytes = append(image.bytes, unsafe.Slice((*byte)(region.start), region.size)...)
	}
}

func lockstepFollow(pointer uintptr) {
	image, span := &lockstepImage, spanOfHeap(pointer)
	if span == nil {
		return
	}
	object := span.base() + span.objIndex(pointer)*span.elemsize
	known := image.seen.last
	// The allocator packs several of the tiniest objects into one, and the others may be anyone's.
	if image.seen.number(unsafe.Pointer(object)) <= known || span.spanclass == tinySpanClass {
		return
	}
	hasPointers := !span.spanclass.noscan()
	image.regions = append(image.regions, lockstepRegion{unsafe.Pointer(object), span.elemsize, hasPointers})
	if !hasPointers {
		return
	}
	for pointers := span.typePointersOfUnchecked(object); ; {
		var word uintptr
		if pointers, word = pointers.next(object + span.elemsize); word == 0 {
			return
		}
		lockstepFollow(*(*uintptr)(unsafe.Pointer(word)))
	}
}

// LockstepRestore puts back what LockstepSnapshot recorded.
func LockstepRestore() {
	saved := lockstepImage.bytes
	mp := acquirem()
	for _, region := range lockstepImage.regions {
		// The collector must see the pointers that are overwritten. It knows of those that are written.
		if writeBarrier.enabled && region.hasPointers {
			first := alignDown(uintptr(region.start), goarch.PtrSize)
			bulkBarrierPreWrite(first, 0, alignUp(uintptr(region.start)+region.size, goarch.PtrSize)-first, nil)
		}
		memmove(region.start, unsafe.Pointer(&saved[0]), region.size)
		saved = saved[region.size:]
	}
	releasem(mp)
}
