package match

import (
	"bytes"
	"math/bits"
	"strings"
	"unicode"
	"unicode/utf8"
)

// needle is a string of bytes in which some bits are free: text matches where
// text[i]|masks[i] == values[i]. That covers letter case at no cost.
type needle struct {
	values, masks []byte
	probes        probes
}

// probes are the three bytes of a needle that are tested first, many positions
// at a time.
type probes struct {
	offsets       [3]int
	values, masks [3]byte
}

// newNeedle also returns the case variants that the needle misses, and whether it matches nothing else.
func newNeedle(literal string, ignoreCase bool) (n needle, oddities []rune, exact bool) {
	// A final CR may turn out to be part of the line's ending.
	exact = !strings.HasSuffix(literal, "\r")
	n.values, n.masks = make([]byte, 0, len(literal)), make([]byte, 0, len(literal))
	for _, r := range literal {
		if ignoreCase {
			r = foldRune(r)
		}
		var spelled, other, free [utf8.UTFMax]byte
		size, variants, freeBits := utf8.EncodeRune(spelled[:], r), 1, 0
		for variant := unicode.SimpleFold(r); ignoreCase && variant != r; variant = unicode.SimpleFold(variant) {
			if utf8.EncodeRune(other[:], variant) != size {
				oddities = append(oddities, variant)
				continue
			}
			variants++
			for i := range size {
				free[i] |= spelled[i] ^ other[i]
			}
		}
		for i := range size {
			n.values, n.masks = append(n.values, spelled[i]|free[i]), append(n.masks, free[i])
			freeBits += bits.OnesCount8(free[i])
		}
		exact = exact && variants == 1<<freeBits
	}
	n.chooseProbes()
	return n, oddities, exact
}

func (n *needle) chooseProbes() {
	for probe := range n.probes.offsets {
		best, bestRarity := 0, -1<<20
		for offset, value := range n.values {
			score := rarity(value)
			for _, taken := range n.probes.offsets[:probe] {
				if taken == offset {
					score -= 1000
				} else if n.values[taken] == value {
					score -= 100
				}
			}
			if score > bestRarity {
				best, bestRarity = offset, score
			}
		}
		n.probes.offsets[probe], n.probes.values[probe], n.probes.masks[probe] = best, n.values[best], n.masks[best]
	}
}

// rarity guesses how seldom a byte appears in source code; higher is rarer.
func rarity(b byte) int {
	const commonFirst = " _et\tirsan0cdolpfmu,x)(;hg*b1-v=.k/2>w\"y#3"
	if 'A' <= b && b <= 'Z' {
		b += 'a' - 'A'
	}
	if rank := strings.IndexByte(commonFirst, b); rank >= 0 {
		return rank
	}
	// A script shares a few leading bytes among all its characters.
	if b >= 0xc0 {
		return len(commonFirst) / 2
	}
	return len(commonFirst)
}

// index returns the first offset, from from on, where the needle matches, or len(text).
func (n *needle) index(text []byte, from int) int {
	for starts := len(text) - len(n.values) + 1; from < starts; from++ {
		from += n.probes.first(text[from:], starts-from)
		if from < starts && n.matches(text[from:]) {
			return from
		}
	}
	return len(text)
}

func (n *needle) matches(text []byte) bool {
	text, masks := text[:len(n.values)], n.masks[:len(n.values)]
	for i, value := range n.values {
		if text[i]|masks[i] != value {
			return false
		}
	}
	return true
}

// first returns the first of starts offsets at which every probe matches, or starts.
func (p *probes) first(text []byte, starts int) int {
	// The library finds one byte far faster than words can, for as long as that byte proves rare.
	const freeMisses, bytesPerMiss = 8, 48
	a, b, c := text[p.offsets[0]:][:starts], text[p.offsets[1]:][:starts], text[p.offsets[2]:][:starts]
	othersMatch := func(at int) bool { return b[at]|p.masks[1] == p.values[1] && c[at]|p.masks[2] == p.values[2] }
	at := 0
	for misses := 0; p.masks[0] == 0 && misses < freeMisses+at/bytesPerMiss; misses, at = misses+1, at+1 {
		skipped := bytes.IndexByte(a[at:], p.values[0])
		if skipped < 0 {
			return starts
		}
		if at += skipped; othersMatch(at) {
			return at
		}
	}
	at += p.skipWords(a[at:], b[at:], c[at:])
	for at < starts && (a[at]|p.masks[0] != p.values[0] || !othersMatch(at)) {
		at++
	}
	return at
}

// skipWords passes over whole strides in which the probes match nowhere.
func (p *probes) skipWords(a, b, c []byte) (at int) {
	const stride, ones, highBits = 32, 0x0101010101010101, 0x8080808080808080
	maskA, maskB, maskC := ones*uint64(p.masks[0]), ones*uint64(p.masks[1]), ones*uint64(p.masks[2])
	valueA, valueB, valueC := ones*uint64(p.values[0]), ones*uint64(p.values[1]), ones*uint64(p.values[2])
	zeroBytes := func(a, b, c []byte) uint64 {
		differs := ((word(a) | maskA) ^ valueA) | ((word(b) | maskB) ^ valueB) | ((word(c) | maskC) ^ valueC)
		return (differs - ones) &^ differs
	}
	for ; at+stride <= len(a); at += stride {
		x, y, z := (*[stride]byte)(a[at:]), (*[stride]byte)(b[at:]), (*[stride]byte)(c[at:])
		if (zeroBytes(x[:], y[:], z[:])|zeroBytes(x[8:], y[8:], z[8:])|zeroBytes(x[16:], y[16:], z[16:])|zeroBytes(x[24:], y[24:], z[24:]))&highBits != 0 {
			break
		}
	}
	return at
}
