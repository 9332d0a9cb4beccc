#include "go_asm.h"
#include "textflag.h"

// PROBE sets a bit of DX for each of the 32 starts from AX at which all three probes match.
#define PROBE \
	VPOR      (R8)(AX*1), Y3, Y6  \
	VPOR      (R9)(AX*1), Y4, Y7  \
	VPOR      (R10)(AX*1), Y5, Y8 \
	VPCMPEQB  Y0, Y6, Y6          \
	VPCMPEQB  Y1, Y7, Y7          \
	VPCMPEQB  Y2, Y8, Y8          \
	VPAND     Y6, Y7, Y7          \
	VPAND     Y7, Y8, Y8          \
	VPMOVMSKB Y8, DX              \
	TESTL     DX, DX

// func firstByVectors(p *probes, text *byte, starts int) int
TEXT ·firstByVectors(SB), NOSPLIT, $0-32
	MOVQ p+0(FP), DI
	MOVQ text+8(FP), SI
	MOVQ starts+16(FP), CX

	MOVQ probes_offsets+0(DI), R8
	MOVQ probes_offsets+8(DI), R9
	MOVQ probes_offsets+16(DI), R10
	ADDQ SI, R8
	ADDQ SI, R9
	ADDQ SI, R10

	VPBROADCASTB probes_values+0(DI), Y0
	VPBROADCASTB probes_values+1(DI), Y1
	VPBROADCASTB probes_values+2(DI), Y2
	VPBROADCASTB probes_masks+0(DI), Y3
	VPBROADCASTB probes_masks+1(DI), Y4
	VPBROADCASTB probes_masks+2(DI), Y5

	LEAQ -32(CX), BX
	XORL AX, AX

	PCALIGN $32
loop:
	PROBE
	JNZ  found
	ADDQ $32, AX
	CMPQ AX, BX
	JLT  loop

	// The last vector overlaps the one before it, so nothing past the text is read.
	MOVQ BX, AX
	PROBE
	JNZ  found
	VZEROUPPER
	MOVQ CX, ret+24(FP)
	RET

found:
	BSFL DX, DX
	ADDQ DX, AX
	VZEROUPPER
	MOVQ AX, ret+24(FP)
	RET
