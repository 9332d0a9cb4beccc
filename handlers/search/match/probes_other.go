//go:build !amd64

package match

func (p *probes) first(text []byte, starts int) int { return p.firstByWords(text, starts) }
