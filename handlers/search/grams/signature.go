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
	maxFillPercent      = 32
	squeezedFillPercent = 54
	// A block that would fill more of the widest signature, such as a minified
	// script or base64, gets one for each of its pieces. These overlap by as
	// much of a string as a query uses.
	crowdedPercent = 45
	pieceBytes     = 6 << 10
	overlapBytes   = 128
)

// Signature has a bit set for each gram of a block.
type Signature struct {
	words             []uint64
	nonASCII, isPiece bool
}

func (s Signature) widthLog() int { return bits.TrailingZeros(uint(len(s.words) * 64)) }

// Bytes is the memory that the signature takes in a table.
func (s Signature) Bytes() int { return 8 * len(s.words) }

// Squeeze about halves the signature, which is then named in vain more often.
func (s *Signature) Squeeze() { s.words = narrow(s.words, squeezedFillPercent) }

// caseBits folds ASCII case in a word, and merges a few other bytes on the way.
const caseBits = 0x2020202020202020

const hashMultiplier = 0x9e3779b1

// hash depends on the low gramBytes of a folded word. Narrow signatures keep
// only its low bits, so the product's best bits, the top ones, are mixed into them.
func hash(folded uint64) uint64 {
	product := uint32(folded) * hashMultiplier
	return uint64((product ^ product>>7) >> (32 - maxWidthLog))
}

func hashAt(text []byte) uint64 { return hash(uint64(binary.LittleEndian.Uint32(text)) | caseBits) }

// Signer makes signatures. It is not safe for concurrent use.
type Signer struct {
	// seen has a byte for each bit, because a store is faster than a read and a write.
	seen   [1 << maxWidthLog]byte
	folded []byte
	words  []uint64
}

// Reset reuses the memory of all signatures made so far.
func (s *Signer) Reset() { s.words = s.words[:0] }

// AppendSignatures appends the signature of a block, or those of its pieces.
func (s *Signer) AppendSignatures(signatures []Signature, text []byte) []Signature {
	nonASCII := !match.IsASCII(text)
	if nonASCII {
		s.folded = match.AppendFolded(s.folded[:0], text)
		text = s.folded
	}
	whole, filled := s.sign(text), 0
	for _, word := range whole {
		filled += bits.OnesCount64(word)
	}
	if filled*100 <= crowdedPercent<<maxWidthLog {
		return append(signatures, Signature{words: whole, nonASCII: nonASCII})
	}
	for at := 0; at < len(text)-overlapBytes; at += pieceBytes - overlapBytes {
		piece := s.sign(text[at:min(len(text), at+pieceBytes)])
		signatures = append(signatures, Signature{words: piece, nonASCII: nonASCII, isPiece: true})
	}
	return signatures
}

func (s *Signer) sign(folded []byte) []uint64 {
	mark(&s.seen, folded)
	var packed [len(s.seen) / 64]uint64
	for i := range packed {
		packed[i] = pack((*[64]byte)(s.seen[64*i:]))
	}
	clear(s.seen[:])

	start := len(s.words)
	s.words = append(s.words, narrow(packed[:], maxFillPercent)...)
	return s.words[start:]
}

func mark(seen *[1 << maxWidthLog]byte, text []byte) {
	at := 0
	// A word holds five grams.
	for ; at+13 <= len(text); at += 10 {
		run := (*[13]byte)(text[at:])
		a, b := binary.LittleEndian.Uint64(run[:])|caseBits, binary.LittleEndian.Uint64(run[5:])|caseBits
		seen[hash(a)] = 1
		seen[hash(a>>8)] = 1
		seen[hash(a>>16)] = 1
		seen[hash(a>>24)] = 1
		seen[hash(a>>32)] = 1
		seen[hash(b)] = 1
		seen[hash(b>>8)] = 1
		seen[hash(b>>16)] = 1
		seen[hash(b>>24)] = 1
		seen[hash(b>>32)] = 1
	}
	for ; at+gramBytes <= len(text); at++ {
		seen[hashAt(text[at:])] = 1
	}
}

// pack turns 64 flags into bits, in the order that is quickest: flag 8k+b becomes bit 8b+k.
func pack(flags *[64]byte) uint64 {
	order := binary.LittleEndian
	return order.Uint64(flags[:]) | order.Uint64(flags[8:])<<1 | order.Uint64(flags[16:])<<2 | order.Uint64(flags[24:])<<3 |
		order.Uint64(flags[32:])<<4 | order.Uint64(flags[40:])<<5 | order.Uint64(flags[48:])<<6 | order.Uint64(flags[56:])<<7
}

// bitAt returns the bit of a full-width signature that the first gram of text sets.
func bitAt(text []byte) uint64 {
	flag := hashAt(text)
	return flag&^63 | flag&7<<3 | flag>>3&7
}

func narrow(words []uint64, fillPercent int) []uint64 {
	for len(words)*64 > 1<<minWidthLog {
		low, high := words[:len(words)/2], words[len(words)/2:]
		filled := 0
		for i := range low {
			filled += bits.OnesCount64(low[i] | high[i])
		}
		if filled*100 > fillPercent*64*len(low) {
			break
		}
		for i := range low {
			low[i] |= high[i]
		}
		words = low
	}
	return words
}
