//go:build !linux

package atomicfile

func stageUnnamed(string, []byte) (string, bool) { return "", false }
