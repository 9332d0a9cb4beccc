package workspace

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"sync"
	"unicode/utf8"

	"github.com/zeebo/xxh3"

	"stet/guard"
	"stet/guard/fault"
	"stet/handlers/text"
)

const pieceBytes = 256 << 10

var pieces = sync.Pool{New: func() any { return new([pieceBytes]byte) }}

// Stream reads a file of any size once, from its start, in bounded memory.
type Stream struct {
	Size     int64
	Info     fs.FileInfo
	Unsaved  bool
	Binary   bool
	Marked   bool
	Encoding text.Encoding

	path      guard.Path
	storage   *[pieceBytes]byte
	head      []byte
	markBytes int
	// rest is what follows head. It ends at Size, even in a file that grows.
	rest   *io.SectionReader
	closer io.Closer
}

// Summary describes the whole of a streamed file.
type Summary struct {
	Lines   int
	Hash    string
	Endings string
	Valid   bool
}

// Stream opens a file. The caller closes it.
func (w *Workspace) Stream(path guard.Path, choice EncodingChoice) (*Stream, error) {
	s := &Stream{path: path}
	buffer := w.BufferOf(path.Abs())
	var source io.ReaderAt
	if s.Unsaved = buffer.IsUnsaved(); s.Unsaved {
		file, err := w.Load(path, choice)
		if err != nil {
			return nil, err
		}
		source, s.Size, s.Info, s.Encoding = bytes.NewReader(file.Doc.Raw), int64(len(file.Doc.Raw)), file.Info, file.Doc.Encoding
	} else {
		encoding, err := choice.forBuffer(buffer)
		if err != nil {
			return nil, err
		}
		file, info, err := path.Open()
		if err != nil {
			return nil, err
		}
		source, s.Size, s.Info, s.Encoding, s.closer = file, info.Size(), info, encoding, file
	}
	s.storage = pieces.Get().(*[pieceBytes]byte)
	count, err := source.ReadAt(s.storage[:min(s.Size, pieceBytes)], 0)
	if err != nil && !errors.Is(err, io.EOF) {
		s.Close()
		return nil, fault.About(path.String(), err)
	}
	s.head, s.rest = s.storage[:count], io.NewSectionReader(source, int64(count), s.Size-int64(count))
	s.Binary = text.IsBinary(s.head, s.Encoding)
	s.Encoding, s.markBytes = text.Sniff(s.head, s.Encoding)
	s.Marked = s.markBytes > 0
	return s, nil
}

// Close releases the file. Pieces are invalid afterwards.
func (s *Stream) Close() {
	pieces.Put(s.storage)
	if s.closer != nil {
		s.closer.Close()
	}
}

// Head is the start of the file's bytes. It is valid until the stream is read.
func (s *Stream) Head() []byte { return s.head }

// EachRaw passes the file's bytes to take, in order, and returns their hash.
func (s *Stream) EachRaw(ctx context.Context, take func(piece []byte)) (string, error) {
	hasher := xxh3.New()
	for piece := s.head; len(piece) > 0; {
		_, _ = hasher.Write(piece)
		take(piece)
		count, err := s.rest.Read(s.storage[:])
		if err = s.failure(ctx, err); err != nil {
			return "", err
		}
		piece = s.storage[:count]
	}
	return text.HashText(hasher.Sum128()), nil
}

// EachText passes the file's text to take as valid UTF-8, in pieces that end
// with a line unless the line is very long. A piece is valid only during the call.
func (s *Stream) EachText(ctx context.Context, take func(piece []byte)) (Summary, error) {
	summary := Summary{Valid: true}
	var endings text.EndingCounts
	unfinishedLine := false
	deliver := func(piece []byte) {
		if len(piece) == 0 {
			return
		}
		if !utf8.Valid(piece) || !s.Encoding.IsUTF8() && hasReplacement(piece) {
			summary.Valid, piece = false, text.Shown(piece)
		}
		endings.Add(piece)
		unfinishedLine = piece[len(piece)-1] != '\n'
		take(piece)
	}
	if s.rest.Size() == 0 && s.Encoding.IsUTF8() {
		summary.Hash = text.Hash(s.head)
		deliver(s.head[s.markBytes:])
	} else {
		hasher := xxh3.New()
		_, _ = hasher.Write(s.head)
		source := io.MultiReader(bytes.NewReader(s.head[s.markBytes:]), io.TeeReader(s.rest, hasher))
		if !s.Encoding.IsUTF8() {
			source = s.Encoding.NewDecoder().Reader(source)
		}
		if err := s.cutIntoPieces(ctx, source, deliver); err != nil {
			return summary, err
		}
		summary.Hash = text.HashText(hasher.Sum128())
	}
	summary.Lines, summary.Endings = endings.Newlines, endings.Style()
	if unfinishedLine {
		summary.Lines++
	}
	return summary, nil
}

func (s *Stream) cutIntoPieces(ctx context.Context, source io.Reader, deliver func([]byte)) error {
	window := pieces.Get().(*[pieceBytes]byte)
	defer pieces.Put(window)
	for held := 0; ; {
		count, err := io.ReadFull(source, window[held:])
		if failed := s.failure(ctx, err); failed != nil {
			return failed
		}
		filled := window[:held+count]
		if err != nil {
			deliver(filled)
			return nil
		}
		end := text.LineStart(filled, len(filled))
		if end == 0 {
			end = len(text.Prefix(filled, len(filled)-1))
		}
		deliver(filled[:end])
		held = copy(window[:], filled[end:])
	}
}

func (s *Stream) failure(ctx context.Context, readErr error) error {
	if readErr != nil && !errors.Is(readErr, io.EOF) && !errors.Is(readErr, io.ErrUnexpectedEOF) {
		return fault.About(s.path.String(), readErr)
	}
	return ctx.Err()
}
