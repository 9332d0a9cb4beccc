// Package grams remembers which runs of four bytes occur in blocks of text, with
// letter case folded away. It may name a block that lacks a string, but never
// misses one that holds it.
package grams

import (
	"encoding/binary"
	"math/bits"

	"stet/handlers/search/match"
)

const (
	gramBytes = 4
	// A signature's width is a power of two, so that halving it is one OR of its halves.
	minWidthLog, maxWidthLog = 9, 14
	// A signature is as narrow as it can be with no more than this share of its bits set.
	maxFillPercent = 32
)

// Signature has a bit set for each gram of a block.
type Signature struct {
	words    []uint64
	nonASCII bool
}

func (s Signature) widthLog() int { return bits.TrailingZeros(uint(len(s.words) * 64)) }

// hash folds ASCII case, and merges a few other bytes on the way.
func hash(gram uint32) uint64 {
	return uint64(gram|0x20202020) * 0x9e3779b97f4a7c15 >> (64 - maxWidthLog)
}

// Signer makes signatures. It is not safe for concurrent use.
type Signer struct {
	// seen has a byte for each bit, because a store is faster than a read and a write.
	seen   [1 << maxWidthLog]byte
	folded []byte
	words  []uint64
}

// Reset reuses the memory of all signatures made so far.
func (s *Signer) Reset() { s.words = s.words[:0] }

// Sign returns the signature of a block.
func (s *Signer) Sign(text []byte) Signature {
	nonASCII := !match.IsASCII(text)
	if nonASCII {
		s.folded = match.AppendFolded(s.folded[:0], text)
		text = s.folded
	}
	mark(&s.seen, text)

	const gatherLowBits = 0x0102040810204080
	var packed [len(s.seen) / 64]uint64
	for i := range packed {
		run, word := s.seen[64*i:][:64], uint64(0)
		for k := 0; k < 64; k += 8 {
			word |= binary.LittleEndian.Uint64(run[k:]) * gatherLowBits >> 56 << k
		}
		packed[i] = word
	}
	clear(s.seen[:])

	start := len(s.words)
	s.words = append(s.words, narrow(packed[:])...)
	return Signature{s.words[start:], nonASCII}
}

func mark(seen *[1 << maxWidthLog]byte, text []byte) {
	gram := binary.LittleEndian.Uint32
	for ; len(text) >= 7+gramBytes; text = text[8:] {
		seen[hash(gram(text))] = 1
		seen[hash(gram(text[1:]))] = 1
		seen[hash(gram(text[2:]))] = 1
		seen[hash(gram(text[3:]))] = 1
		seen[hash(gram(text[4:]))] = 1
		seen[hash(gram(text[5:]))] = 1
		seen[hash(gram(text[6:]))] = 1
		seen[hash(gram(text[7:]))] = 1
	}
	for ; len(text) >= gramBytes; text = text[1:] {
		seen[hash(gram(text))] = 1
	}
}

func narrow(words []uint64) []uint64 {
	for len(words)*64 > 1<<minWidthLog {
		low, high := words[:len(words)/2], words[len(words)/2:]
		filled := 0
		for i := range low {
			filled += bits.OnesCount64(low[i] | high[i])
		}
		if filled*100 > maxFillPercent*64*len(low) {
			break
		}
		for i := range low {
			low[i] |= high[i]
		}
		words = low
	}
	return words
}
