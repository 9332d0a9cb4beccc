package jobs

import (
	"unicode/utf8"
)

const (
	bell   = 0x07
	escape = 0x1b
	del    = 0x7f
)

type cleanerState int

const (
	inText cleanerState = iota
	afterReturn
	afterEscape
	inShortSequence   // ESC, intermediate bytes, a final byte
	inControlSequence // ESC [
	inControlString   // ESC ] and its like, up to a bell or ESC \
)

// cleaner turns a program's output into valid UTF-8 with no terminal escapes
// (ECMA-48) and no control characters but tab and line feed. The result does
// not depend on how the output is cut into pieces.
type cleaner struct {
	state cleanerState
	// partial is the start of a character whose end has not arrived.
	partial []byte
}

// clean appends the text in raw to out.
func (c *cleaner) clean(out, raw []byte) []byte {
	if len(c.partial) > 0 {
		raw, c.partial = append(c.partial, raw...), nil
	}
	for len(raw) > 0 {
		if c.state != inText {
			if c.swallows(raw[0]) {
				raw = raw[1:]
			}
			continue
		}
		plain := 0
		for plain < len(raw) && (raw[plain]-' ' < del-' ' || raw[plain]-'\t' <= '\n'-'\t') {
			plain++
		}
		out, raw = append(out, raw[:plain]...), raw[plain:]
		if !utf8.FullRune(raw) {
			c.partial = append(c.partial, raw...)
			break
		}
		char, size := utf8.DecodeRune(raw)
		raw = raw[size:]
		switch {
		case char == escape:
			c.state = afterEscape
		case char == '\r':
			out, c.state = append(out, '\n'), afterReturn
		case char >= 0xa0:
			out = utf8.AppendRune(out, char)
		}
	}
	return out
}

// swallows advances the state, and reports whether b is used up. A line feed
// ends any sequence, so a broken one cannot hide the rest of the output.
func (c *cleaner) swallows(b byte) bool {
	state := c.state
	c.state = inText
	switch {
	case state == afterReturn:
		if b == '\r' {
			c.state = afterReturn
		}
		return b == '\r' || b == '\n'
	case state == inControlString:
		if b != bell && b != escape && b != '\n' {
			c.state = inControlString
		}
		return c.state == inControlString
	case b < ' ' || b >= del:
		return false
	case state == afterEscape && b == '[', state == inControlSequence && b < '@':
		c.state = inControlSequence
	case state == afterEscape && (b == ']' || b == 'P' || b == 'X' || b == '^' || b == '_'):
		c.state = inControlString
	case b < '0':
		c.state = inShortSequence
	}
	return true
}

// end returns what stands for a character that the output broke off in.
func (c *cleaner) end() []byte {
	if len(c.partial) == 0 {
		return nil
	}
	c.partial = nil
	return []byte(string(utf8.RuneError))
}
