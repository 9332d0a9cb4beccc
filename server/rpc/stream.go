package rpc

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"go.lsp.dev/jsonrpc2"

	"stet/guard/fault"
)

// MaxMessageBytes is the largest message that is read.
const MaxMessageBytes = 32 << 20

const (
	readBufferBytes = 64 << 10
	keptBufferBytes = 256 << 10
	skimmedBytes    = 8 << 10
)

// stream frames messages. It answers those that the library would hang up on,
// and hands it only messages that it can decode.
type stream struct {
	transport io.ReadWriteCloser
	in        *bufio.Reader
	lines     bool
	body      []byte
	// atEnd runs before the library learns that input has ended, after which it writes nothing.
	atEnd      func()
	onTooLarge func(head []byte)
	trusted    bool
	writing    sync.Mutex
	out        []byte
}

// Frames reads and writes whole messages.
type Frames interface {
	ReadFrame(context.Context) ([]byte, int64, error)
	WriteFrame(context.Context, []byte) (int64, error)
}

// LineFrames is the line framing alone, for a protocol that has its own dispatcher.
func LineFrames(transport io.ReadWriteCloser) Frames { return newStream(transport, true, func() {}) }

func newStream(transport io.ReadWriteCloser, lines bool, atEnd func()) *stream {
	return &stream{transport: transport, in: bufio.NewReaderSize(transport, readBufferBytes), lines: lines, atEnd: atEnd}
}

// refusal is a message that is answered without reaching a handler.
type refusal struct {
	reply *jsonrpc2.Error
	head  []byte
}

func (r *refusal) Error() string { return r.reply.Message }

func refuse(code jsonrpc2.Code, cause *fault.Error, head []byte) *refusal {
	return &refusal{reply: errorWithCode(code, cause), head: head}
}

func malformed(code jsonrpc2.Code, message string, head []byte) *refusal {
	return refuse(code, fault.New(fault.InvalidArgument, "%s", message).
		WithHint("Send one JSON-RPC 2.0 message in each frame."), head)
}

func (s *stream) tooLarge(head []byte) *refusal {
	if s.onTooLarge != nil {
		s.onTooLarge(head)
	}
	return refuse(jsonrpc2.InvalidRequest, fault.New(fault.TooLarge, "the message is larger than %d MiB", MaxMessageBytes>>20), head)
}

func (s *stream) ReadFrame(ctx context.Context) ([]byte, int64, error) {
	growStack(0)
	for {
		frame, err := s.nextFrame()
		if err == nil && !s.trusted {
			err = checkEnvelope(frame)
		}
		refused, ok := errors.AsType[*refusal](err)
		if !ok {
			if err != nil {
				s.atEnd()
			}
			return frame, int64(len(frame)), err
		}
		id, isAnswer := skim(refused.head)
		reply := jsonrpc2.AppendResponse(nil, id, nil, refused.reply)
		if isAnswer && id.IsValid() {
			return reply, int64(len(reply)), nil // our own call fails, instead of waiting for ever
		}
		_, _ = s.WriteFrame(ctx, reply)
	}
}

// growStack gives the goroutine the stack that a call needs while it is still idle. The library
// starts a new one for every call, and growing a deep stack in mid-call is a good part of a small call's time.
//
//go:noinline
func growStack(index int) byte {
	var frame [12 << 10]byte
	return frame[index]
}

func (s *stream) nextFrame() ([]byte, error) {
	if cap(s.body) > keptBufferBytes {
		s.body = nil
	}
	if s.lines {
		return s.nextLine()
	}
	length, err := s.readHeaders()
	if err != nil {
		return nil, err
	}
	if length > MaxMessageBytes {
		head, _ := s.in.Peek(skimmedBytes)
		refused := s.tooLarge(bytes.Clone(head))
		if _, err := io.CopyN(io.Discard, s.in, length); err != nil {
			return nil, err
		}
		return nil, refused
	}
	s.body = slices.Grow(s.body[:0], int(length))[:length]
	_, err = io.ReadFull(s.in, s.body)
	return s.body, err
}

func (s *stream) readHeaders() (int64, error) {
	length := int64(-1)
	for {
		line, err := s.readLine(readBufferBytes)
		if err != nil {
			return 0, err
		}
		if len(line) == 0 && length >= 0 {
			return length, nil
		}
		// After a wrong length, the rest of that body stands before the next header.
		lower := bytes.ToLower(line)
		if i := bytes.LastIndex(lower, []byte("content-length:")); i >= 0 {
			if length, err = strconv.ParseInt(string(bytes.TrimSpace(lower[i+len("content-length:"):])), 10, 64); err != nil || length < 0 {
				return 0, malformed(jsonrpc2.ParseError, "Content-Length is not a byte count", nil)
			}
		} else if len(line) > 0 && (line[0] == '{' || !bytes.ContainsRune(line, ':')) {
			return 0, malformed(jsonrpc2.ParseError, "the message has no Content-Length header; one message a line needs --lines", line)
		}
	}
}

func (s *stream) nextLine() ([]byte, error) {
	for {
		if line, err := s.readLine(MaxMessageBytes); err != nil || len(line) > 0 {
			return bytes.TrimPrefix(line, []byte("\uFEFF")), err
		}
	}
}

// readLine returns a line without the space around it, valid until the next read.
func (s *stream) readLine(maxBytes int) ([]byte, error) {
	line, err := s.in.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		// Pieces are joined only at the end, so a refused line never costs more than the limit.
		pieces, total := [][]byte{bytes.Clone(line)}, len(line)
		for errors.Is(err, bufio.ErrBufferFull) {
			line, err = s.in.ReadSlice('\n')
			if total += len(line); total > maxBytes+len("\r\n") {
				pieces = slices.Delete(pieces, 1, len(pieces))
			} else {
				pieces = append(pieces, bytes.Clone(line))
			}
		}
		if total > maxBytes+len("\r\n") {
			return nil, s.tooLarge(pieces[0])
		}
		line = slices.Concat(pieces...)
	}
	if len(line) > 0 && errors.Is(err, io.EOF) {
		err = nil
	}
	return bytes.TrimSpace(line), err
}

func checkEnvelope(frame []byte) error {
	var err error
	if start := bytes.TrimSpace(frame); len(start) > 0 && start[0] == '[' {
		_, err = jsonrpc2.ParseRequests(frame)
	} else if _, err = jsonrpc2.ScanMessageView(frame); err != nil {
		_, err = jsonrpc2.DecodeMessage(frame)
	}
	switch {
	case err == nil:
		return nil
	case jsontext.Value(frame).IsValid(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)):
		return malformed(jsonrpc2.InvalidRequest, "the message is not a JSON-RPC 2.0 request, notification or response", frame)
	}
	return malformed(jsonrpc2.ParseError, "the message is not valid JSON", nil)
}

// skim reads what it can from the start of a message that was refused.
func skim(head []byte) (id jsonrpc2.ID, isAnswer bool) {
	decoder := jsontext.NewDecoder(bytes.NewReader(head), jsontext.AllowInvalidUTF8(true))
	if token, err := decoder.ReadToken(); err != nil || token.Kind() != '{' {
		return id, false
	}
	for {
		token, err := decoder.ReadToken()
		if err != nil || token.Kind() != '"' {
			return id, isAnswer
		}
		name := token.String()
		isAnswer = isAnswer || name == "result"
		if value, err := decoder.ReadValue(); err == nil && name == "id" {
			id = parseID(value)
		}
	}
}

func parseID(value jsontext.Value) jsonrpc2.ID {
	if number, err := strconv.ParseInt(string(value), 10, 64); err == nil {
		return jsonrpc2.NewNumberID(number)
	}
	if text, err := jsontext.AppendUnquote(nil, value); err == nil {
		return jsonrpc2.NewStringID(string(text))
	}
	return jsonrpc2.ID{}
}

func (s *stream) WriteFrame(_ context.Context, frame []byte) (int64, error) {
	return s.write(func(out []byte) []byte { return append(out, frame...) })
}

func (s *stream) Write(_ context.Context, message jsonrpc2.Message) (int64, error) {
	return s.write(func(out []byte) []byte { return jsonrpc2.AppendMessage(out, message) })
}

// write sends one frame in one system call. The body is built after a gap, which the header then fills.
func (s *stream) write(appendBody func([]byte) []byte) (int64, error) {
	const gap = len("Content-Length: 9999999999\r\n\r\n")
	s.writing.Lock()
	defer s.writing.Unlock()
	out := appendBody(slices.Grow(s.out[:0], gap)[:gap])
	start := gap
	if s.lines {
		out = append(out, '\n')
	} else {
		header := "Content-Length: " + strconv.Itoa(len(out)-gap) + "\r\n\r\n"
		start -= copy(out[gap-len(header):], header)
	}
	if cap(out) <= keptBufferBytes {
		s.out = out
	}
	written, err := s.transport.Write(out[start:])
	return int64(written), err
}

func (s *stream) Read(ctx context.Context) (jsonrpc2.Message, int64, error) {
	frame, size, err := s.ReadFrame(ctx)
	if err != nil {
		return nil, 0, err
	}
	message, err := jsonrpc2.DecodeMessage(frame)
	return message, size, err
}

func (s *stream) Close() error { return s.transport.Close() }
