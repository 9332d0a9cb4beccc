package paging

import (
	"bytes"
	"unicode/utf8"

	"stet/handlers/text"
)

type tail struct {
	lines, maxBytes int
	// kept is the end of the stream so far, with at least one byte more than can be returned.
	kept     []byte
	seen     int64
	newlines int
}

// NewTail picks the last lines, or as much of their end as fits in maxBytes.
func NewTail(lines, maxBytes int) Pager { return &tail{lines: lines, maxBytes: maxBytes} }

func (t *tail) Take(piece []byte) {
	t.seen += int64(len(piece))
	t.newlines += bytes.Count(piece, []byte{'\n'})
	needed := t.maxBytes + 1
	if len(t.kept) > 4*needed {
		t.kept = append(t.kept[:0], t.kept[len(t.kept)-needed:]...)
	}
	t.kept = append(t.kept, piece[max(0, len(piece)-needed):]...)
}

func (t *tail) Page() (Page, error) {
	start := len(t.kept)
	for count := 0; count < t.lines && start > 0; count++ {
		start = text.LineStart(t.kept, start-1)
	}
	earliest := len(t.kept) - t.maxBytes
	cut := start < earliest
	if cut {
		if start = text.LineEnd(t.kept, earliest-1); start == len(t.kept) { // the last line alone is too long
			for start = earliest; start < len(t.kept) && !utf8.RuneStart(t.kept[start]); start++ {
			}
		}
	}
	content := t.kept[start:]
	return Page{Content: content, Start: t.seen - int64(len(content)), Line: t.newlines - bytes.Count(content, []byte{'\n'}), Truncated: cut}, nil
}
