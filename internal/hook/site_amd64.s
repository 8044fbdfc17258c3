#include "textflag.h"

// func Site() uintptr
TEXT ·Site(SB), NOSPLIT|NOFRAME, $0-8
	MOVQ BP, BX
	XORQ AX, AX
	MOVQ $4, CX

frame:
	TESTQ  BX, BX
	JZ     done
	IMUL3Q $16777619, AX, AX
	ADDQ   8(BX), AX
	MOVQ   (BX), BX
	DECQ   CX
	JNZ    frame

done:
	MOVQ AX, ret+0(FP)
	RET
