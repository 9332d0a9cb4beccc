package match

import "golang.org/x/sys/cpu"

const vectorBytes = 32

func (p *probes) first(text []byte, starts int) int {
	if starts < vectorBytes || !cpu.X86.HasAVX2 {
		return p.firstByWords(text, starts)
	}
	return firstByVectors(p, &text[0], starts)
}

// firstByVectors is firstByWords for at least vectorBytes starts.
//
//go:noescape
func firstByVectors(p *probes, text *byte, starts int) int
