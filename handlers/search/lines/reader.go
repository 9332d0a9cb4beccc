// Package lines streams a file of any size as chunks of UTF-8 lines, in bounded
// memory. It reads a file as read_file does: by its byte-order mark, else in the named encoding.
package lines

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"math"
	"unicode/utf8"

	"stet/handlers/text"
)

const (
	usualBufferBytes = 128 << 10
	keptBufferBytes  = 2 << 20
	// MaxLineBytes is the longest line that comes in one piece.
	MaxLineBytes = 16 << 20
	// OverlapBytes is how much each piece of a longer line repeats of the one before.
	OverlapBytes = 64 << 10
)

// Reasons why Open finds no text.
var (
	ErrBinary = errors.New("binary: it has a NUL in its first 8 KiB")
	ErrUTF32  = errors.New("UTF-32 is not supported")
)

// Chunk is whole lines, or one piece of a line that is longer than MaxLineBytes.
// Its Text is valid until the next chunk is read.
type Chunk struct {
	Text []byte
	// Offset is where Text lies in the file, unless the file is Decoded.
	Offset    int64
	FirstLine int
	// IsPiece marks a piece, and CharsBefore counts the characters of its line before it.
	IsPiece     bool
	CharsBefore int
}

// Reader reads one file after another through the same buffer.
type Reader struct {
	file     io.ReaderAt
	position int64
	limit    int64
	decoded  io.Reader
	atEnd    bool
	err      error

	usual, buffer []byte
	// buffer[start:end] is read and not yet given out; it begins as next says.
	start, end int
	next       Chunk
}

// Open starts on a whole file.
func (r *Reader) Open(file io.ReaderAt, named text.Encoding) error {
	return r.OpenSized(file, 0, named)
}

// OpenSized is Open for the first size bytes, which spares the read that finds the end. A size of 0 is unknown.
func (r *Reader) OpenSized(file io.ReaderAt, size int64, named text.Encoding) error {
	size = cmp.Or(size, math.MaxInt64)
	r.OpenSpan(file, 0, size, 1)
	r.fill()
	head := r.buffer[:r.end]
	switch {
	case r.err != nil:
		return r.err
	case bytes.HasPrefix(head, []byte("\xFF\xFE\x00\x00")), bytes.HasPrefix(head, []byte("\x00\x00\xFE\xFF")):
		return ErrUTF32
	case text.IsBinary(head, named):
		return ErrBinary
	}
	encoding, markBytes := text.Sniff(head, named)
	r.start, r.next.Offset = markBytes, int64(markBytes)
	if !encoding.IsUTF8() {
		r.decoded = encoding.NewDecoder().Reader(io.NewSectionReader(file, int64(markBytes), math.MaxInt64))
		r.start, r.end, r.atEnd = 0, 0, false
	}
	return nil
}

// OpenSpan starts on bytes that are known to be whole lines of UTF-8.
func (r *Reader) OpenSpan(file io.ReaderAt, offset, size int64, firstLine int) {
	if r.usual == nil {
		r.usual = make([]byte, usualBufferBytes)
	}
	*r = Reader{
		file: file, position: offset, limit: offset + size, usual: r.usual, buffer: r.usual,
		next: Chunk{Offset: offset, FirstLine: firstLine},
	}
}

// Release lets go of the file, and of the buffer that a very long line needed.
func (r *Reader) Release() { *r = Reader{usual: r.usual} }

// Decoded reports whether chunks differ from the file's bytes.
func (r *Reader) Decoded() bool { return r.decoded != nil }

// Valid reports whether a chunk's bytes were all valid in the file's encoding.
func (r *Reader) Valid(chunk Chunk) bool {
	if r.Decoded() {
		return !bytes.Contains(chunk.Text, []byte("\uFFFD"))
	}
	return utf8.Valid(chunk.Text)
}

// Err is what stopped the reading before the end, if anything did.
func (r *Reader) Err() error { return r.err }

// Next returns the next chunk, or false at the end.
func (r *Reader) Next() (Chunk, bool) {
	for r.err == nil {
		unread := r.buffer[r.start:r.end]
		switch firstLine := bytes.IndexByte(unread, '\n') + 1; {
		case firstLine > 0 && r.next.IsPiece:
			return r.take(firstLine), true
		case r.atEnd:
			return r.take(len(unread)), len(unread) > 0
		case firstLine > 0:
			return r.take(bytes.LastIndexByte(unread, '\n') + 1), true
		case len(unread) >= MaxLineBytes:
			return r.takePiece(), true
		case len(unread) == len(r.buffer):
			r.grow()
		}
		r.start, r.end = 0, copy(r.buffer, unread)
		r.fill()
	}
	return Chunk{}, false
}

func (r *Reader) grow() {
	size := min(4*len(r.buffer), MaxLineBytes)
	if size > cap(r.buffer) {
		r.buffer = make([]byte, size)
	}
	if r.buffer = r.buffer[:size]; size <= keptBufferBytes {
		r.usual = r.buffer[:usualBufferBytes]
	}
}

func (r *Reader) take(size int) Chunk {
	chunk := r.next
	chunk.Text = r.buffer[r.start : r.start+size]
	r.start += size
	r.next = Chunk{Offset: chunk.Offset + int64(size), FirstLine: chunk.FirstLine}
	// Most files are one chunk, and nobody needs their lines counted.
	if !r.atEnd || r.start < r.end {
		r.next.FirstLine += bytes.Count(chunk.Text, []byte{'\n'})
	}
	return chunk
}

func (r *Reader) takePiece() Chunk {
	r.next.IsPiece = true
	chunk := r.next
	chunk.Text = text.Prefix(r.buffer[r.start:r.end], MaxLineBytes-utf8.UTFMax)
	passed := text.Prefix(chunk.Text, len(chunk.Text)-OverlapBytes)
	r.start += len(passed)
	r.next.Offset += int64(len(passed))
	r.next.CharsBefore += utf8.RuneCount(passed)
	return chunk
}

func (r *Reader) fill() {
	for r.end < len(r.buffer) && !r.atEnd {
		n, err := r.read(r.buffer[r.end:])
		r.end += n
		r.atEnd = err != nil
		if err != io.EOF { //nolint:errorlint // readers return it bare
			r.err = err
		}
	}
}

func (r *Reader) read(into []byte) (int, error) {
	if r.Decoded() {
		return r.decoded.Read(into)
	}
	n, err := r.file.ReadAt(into[:min(int64(len(into)), r.limit-r.position)], r.position)
	if r.position += int64(n); r.position == r.limit {
		err = io.EOF
	}
	return n, err
}
