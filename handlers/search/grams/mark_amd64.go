package grams

import "golang.org/x/sys/cpu"

const gramsPerTurn = 32

// markByVectors marks the first grams of text, and returns how many.
func markByVectors(seen *[1 << maxWidthLog]byte, text []byte) (grams int) {
	grams = (len(text) - gramBytes + 1) &^ (gramsPerTurn - 1)
	if grams <= 0 || !cpu.X86.HasAVX2 {
		return 0
	}
	markTurns(seen, &text[0], grams)
	return grams
}

//go:noescape
func markTurns(seen *[1 << maxWidthLog]byte, text *byte, grams int)
