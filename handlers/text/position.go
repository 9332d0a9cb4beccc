package text

import (
	"bytes"
	"unicode/utf16"
	"unicode/utf8"
)

// ColumnUnit is what an editor's columns count.
type ColumnUnit string

// The units have the names that editors use for them.
const (
	UTF8Columns  ColumnUnit = "utf-8"
	UTF16Columns ColumnUnit = "utf-16"
	UTF32Columns ColumnUnit = "utf-32"
)

func (u ColumnUnit) width(r rune) int {
	switch u {
	case UTF8Columns:
		return utf8.RuneLen(r)
	case UTF32Columns:
		return 1
	}
	return utf16.RuneLen(r)
}

// Width is the number of columns that text takes.
func (u ColumnUnit) Width(text []byte) (columns int) {
	for _, r := range string(text) {
		columns += u.width(r)
	}
	return columns
}

// Mapper converts between byte offsets and an editor's lines and columns, which
// count from 0. For an editor a lone CR ends a line too. Each lookup goes on
// from the last, so ask in rising order.
type Mapper struct {
	text            []byte
	unit            ColumnUnit
	hasCR           bool
	line, lineStart int
}

// NewMapper starts at the top of text.
func NewMapper(text []byte, unit ColumnUnit) *Mapper {
	return &Mapper{text: text, unit: unit, hasCR: bytes.IndexByte(text, '\r') >= 0}
}

// lineEnd returns where the current line's content ends, and where the next line starts, or -1.
func (m *Mapper) lineEnd() (contentEnd, next int) {
	rest := m.text[m.lineStart:]
	var i int
	if m.hasCR {
		i = bytes.IndexAny(rest, "\r\n")
	} else {
		i = bytes.IndexByte(rest, '\n')
	}
	switch {
	case i < 0:
		return len(m.text), -1
	case bytes.HasPrefix(rest[i:], crlf):
		return m.lineStart + i, m.lineStart + i + 2
	}
	return m.lineStart + i, m.lineStart + i + 1
}

// Position returns the line and column of byteOffset.
func (m *Mapper) Position(byteOffset int) (line, column int) {
	if !m.hasCR {
		m.line += bytes.Count(m.text[m.lineStart:byteOffset], lf)
		m.lineStart = LineStart(m.text, byteOffset)
	}
	for _, next := m.lineEnd(); next >= 0 && next <= byteOffset; _, next = m.lineEnd() {
		m.line, m.lineStart = m.line+1, next
	}
	return m.line, m.unit.Width(m.text[m.lineStart:byteOffset])
}

// Offset returns the byte offset of a position. One past the end of its line, or of the text, means that end.
func (m *Mapper) Offset(line, column int) int {
	contentEnd, next := m.lineEnd()
	for ; m.line < line; contentEnd, next = m.lineEnd() {
		if next < 0 {
			return len(m.text)
		}
		m.line, m.lineStart = m.line+1, next
	}
	if m.unit == UTF8Columns {
		return min(m.lineStart+column, contentEnd)
	}
	offset := m.lineStart
	for offset < contentEnd {
		r, size := utf8.DecodeRune(m.text[offset:])
		if column -= m.unit.width(r); column < 0 {
			break
		}
		offset += size
	}
	return offset
}
