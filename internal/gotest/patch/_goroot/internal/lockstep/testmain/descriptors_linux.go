package testmain

import (
	"os"
	"strconv"
	"syscall"
)

func openDescriptors() []int {
	folder, err := os.Open("/proc/self/fd")
	if err != nil {
		return nil
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(0)
	var descriptors []int
	for _, name := range names {
		if descriptor, err := strconv.Atoi(name); err == nil && descriptor != int(folder.Fd()) {
			descriptors = append(descriptors, descriptor)
		}
	}
	return descriptors
}

func closeDescriptor(descriptor int) { syscall.Close(descriptor) }
