#include "textflag.h"

// func goroutineIdentity() uintptr
TEXT ·goroutineIdentity(SB), NOSPLIT, $0-8
	MOVD g, R0
	MOVD R0, ret+0(FP)
	RET
