#include "textflag.h"

// func goroutineIdentity() uintptr
TEXT ·goroutineIdentity(SB), NOSPLIT, $0-8
	MOVQ (TLS), AX
	MOVQ AX, ret+0(FP)
	RET
