package hook

// Site returns a hash of the innermost four return addresses, which tells call
// sites apart within one build, wherever that is loaded. It walks frame pointers,
// at a fiftieth of the cost of runtime.Callers.
func Site() uintptr
