package match

import (
	"encoding/binary"
	"unicode"
	"unicode/utf8"
)

func word(text []byte) uint64 { return binary.LittleEndian.Uint64(text) }

// IsASCII reports whether no byte of text has its high bit set.
func IsASCII(text []byte) bool {
	const highBits = 0x8080808080808080
	for ; len(text) >= 64; text = text[64:] {
		run := (*[64]byte)(text)
		if (word(run[:])|word(run[8:])|word(run[16:])|word(run[24:])|word(run[32:])|word(run[40:])|word(run[48:])|word(run[56:]))&highBits != 0 {
			return false
		}
	}
	var seen byte
	for _, b := range text {
		seen |= b
	}
	return seen < utf8.RuneSelf
}

// AppendFolded appends text with each character replaced by the one that stands
// for all its case variants. Invalid bytes stay as they are.
func AppendFolded(folded, text []byte) []byte {
	for i := 0; i < len(text); {
		if b := text[i]; b < utf8.RuneSelf {
			if 'a' <= b && b <= 'z' {
				b -= 'a' - 'A'
			}
			folded = append(folded, b)
			i++
			continue
		}
		r, size := utf8.DecodeRune(text[i:])
		if least := foldRune(r); least != r {
			folded = utf8.AppendRune(folded, least)
		} else {
			folded = append(folded, text[i:i+size]...)
		}
		i += size
	}
	return folded
}

func foldRune(r rune) rune {
	const firstCJK, lastCJK = 0x2e80, 0x9fff
	if firstCJK <= r && r <= lastCJK {
		return r
	}
	least := r
	for variant := unicode.SimpleFold(r); variant != r; variant = unicode.SimpleFold(variant) {
		least = min(least, variant)
	}
	return least
}
