#include "textflag.h"

// func Site() uintptr
TEXT ·Site(SB), NOSPLIT|NOFRAME, $0-8
	MOVQ BP, BX
	XORQ AX, AX
	MOVQ $4, CX
	LEAQ ·Site(SB), DX

frame:
	TESTQ  BX, BX
	JZ     done
	IMUL3Q $16777619, AX, AX
	ADDQ   8(BX), AX
	SUBQ   DX, AX
	MOVQ   (BX), BX
	DECQ   CX
	JNZ    frame

done:
	MOVQ AX, ret+0(FP)
	RET
