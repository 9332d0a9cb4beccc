// Package paging picks a bounded part of a file that streams past in pieces:
// a run of lines, the last lines, or the lines that hold some text.
package paging

import (
	"bytes"
	"fmt"
	"math"
	"unicode/utf8"

	"github.com/zeebo/xxh3"

	"stet/guard/fault"
	"stet/handlers/text"
)

// Page is the part that was picked.
type Page struct {
	Content []byte
	// Start is the offset of Content in the stream, and Line the number of lines before it.
	Start      int64
	Line       int
	Truncated  bool
	NextCursor string
}

// Pager takes every piece of a stream in order, and then gives its page.
type Pager interface {
	Take(piece []byte)
	Page() (Page, error)
}

// window is a run that starts at a line or at a cursor. A cursor holds an offset and a hash
// of all before it, so it stays good while a log grows and goes stale when earlier text changes.
type window struct {
	isText              bool
	skipLines           int
	skipBytes           int64
	linesLeft, maxBytes int
	hasCursor           bool
	cursorSum           uint64
	before              xxh3.Hasher
	full                bool
	page                Page
}

// NewLineWindow picks up to limit lines, after cursor if there is one and else after skipLines.
func NewLineWindow(cursor string, skipLines, limit, maxBytes int) (Pager, error) {
	w := &window{isText: true, skipLines: skipLines, linesLeft: limit, maxBytes: maxBytes}
	return w, w.resume(cursor)
}

// NewByteWindow picks up to maxBytes after cursor.
func NewByteWindow(cursor string, maxBytes int) (Pager, error) {
	w := &window{linesLeft: math.MaxInt, maxBytes: maxBytes}
	return w, w.resume(cursor)
}

func (w *window) resume(cursor string) error {
	if w.hasCursor = cursor != ""; !w.hasCursor {
		return nil
	}
	w.skipLines = 0
	if _, err := fmt.Sscanf(cursor, "%d-%x", &w.skipBytes, &w.cursorSum); err != nil || w.skipBytes < 0 {
		return BadCursor(cursor)
	}
	return nil
}

// BadCursor is the failure for a cursor that the tool did not give out.
func BadCursor(cursor string) error {
	return fault.New(fault.InvalidArgument, "%.80q is not a cursor of this tool", cursor).
		WithHint("Pass next_cursor exactly as it came, with the same other arguments.")
}

func (w *window) Take(piece []byte) {
	if w.page.Truncated {
		return
	}
	skipped := int(min(w.skipBytes, int64(len(piece))))
	w.skipBytes -= int64(skipped)
	if w.skipLines > 0 {
		skipped, w.skipLines = afterLines(piece, w.skipLines)
	}
	if skipped > 0 {
		_, _ = w.before.Write(piece[:skipped])
		w.page.Start += int64(skipped)
		w.page.Line += bytes.Count(piece[:skipped], []byte{'\n'})
		piece = piece[skipped:]
	}
	end := 0
	if !w.full {
		end, w.linesLeft = afterLines(piece, w.linesLeft)
		if room := w.maxBytes - len(w.page.Content); end > room {
			end = w.fit(piece, room)
		}
		w.page.Content = append(w.page.Content, piece[:end]...)
		w.full = w.linesLeft == 0 || len(w.page.Content) >= w.maxBytes
	}
	w.page.Truncated = end < len(piece)
}

// fit returns how much of piece goes in room. A page always advances, even if that takes more than room.
func (w *window) fit(piece []byte, room int) int {
	if !w.isText {
		return room
	}
	end := len(text.Prefix(piece, room))
	if end == 0 && len(w.page.Content) == 0 {
		_, end = utf8.DecodeRune(piece)
	}
	return end
}

// afterLines returns the offset that follows count newlines, or the end, and how many are still to come.
func afterLines(piece []byte, count int) (offset, left int) {
	if count > 2000 {
		if newlines := bytes.Count(piece, []byte{'\n'}); newlines < count {
			return len(piece), count - newlines
		}
	}
	for ; count > 0; count-- {
		i := bytes.IndexByte(piece[offset:], '\n')
		if i < 0 {
			return len(piece), count
		}
		offset += i + 1
	}
	return offset, 0
}

func (w *window) Page() (Page, error) {
	if w.hasCursor && (w.skipBytes > 0 || uint64(uint32(w.before.Sum64())) != w.cursorSum) {
		return Page{}, fault.New(fault.Stale, "the file changed before the cursor's place").WithHint("Read again with offset.")
	}
	if w.page.Truncated {
		_, _ = w.before.Write(w.page.Content)
		w.page.NextCursor = fmt.Sprintf("%d-%x", w.page.Start+int64(len(w.page.Content)), uint32(w.before.Sum64()))
	}
	return w.page, nil
}
