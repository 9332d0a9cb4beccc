#include "go_asm.h"
#include "textflag.h"

// HASH gives the hashes of the eight grams that start four bytes apart from SI+first.
#define HASH(first, out) \
	VPOR    first(SI), Y0, out \
	VPMULLD Y1, out, out       \
	VPSRLD  $7, out, Y6        \
	VPXOR   out, Y6, out       \
	VPSRLD  $(32-const_maxWidthLog), out, out

// MARK4 marks the four 16-bit hashes in a register.
#define MARK4(hashes) \
	MOVWLZX hashes, AX      \
	MOVB    $1, (DI)(AX*1)  \
	SHRQ    $16, hashes     \
	MOVWLZX hashes, AX      \
	MOVB    $1, (DI)(AX*1)  \
	SHRQ    $16, hashes     \
	MOVWLZX hashes, AX      \
	MOVB    $1, (DI)(AX*1)  \
	SHRQ    $16, hashes     \
	MOVB    $1, (DI)(hashes*1)

#define MARK8(hashes) \
	VMOVQ   hashes, BX     \
	VPEXTRQ $1, hashes, DX \
	MARK4(BX)              \
	MARK4(DX)

// func markTurns(seen *[1 << maxWidthLog]byte, text *byte, grams int)
TEXT ·markTurns(SB), NOSPLIT, $0-24
	MOVQ seen+0(FP), DI
	MOVQ text+8(FP), SI
	MOVQ grams+16(FP), CX

	MOVQ         $const_caseBits, AX
	VMOVQ        AX, X0
	VPBROADCASTD X0, Y0
	MOVQ         $const_hashMultiplier, AX
	VMOVQ        AX, X1
	VPBROADCASTD X1, Y1

turn:
	HASH(0, Y2)
	HASH(1, Y3)
	HASH(2, Y4)
	HASH(3, Y5)
	VPACKUSDW    Y3, Y2, Y2
	VPACKUSDW    Y5, Y4, Y4
	VEXTRACTI128 $1, Y2, X3
	VEXTRACTI128 $1, Y4, X5
	MARK8(X2)
	MARK8(X3)
	MARK8(X4)
	MARK8(X5)
	ADDQ $const_gramsPerTurn, SI
	SUBQ $const_gramsPerTurn, CX
	JNZ  turn

	VZEROUPPER
	RET
