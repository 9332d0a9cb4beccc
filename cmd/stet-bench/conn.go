package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"
)

// object is the arguments of a call.
type object = map[string]any

// replyPatience turns a hang into an error.
const replyPatience = 2 * time.Minute

type source interface {
	io.Reader
	SetReadDeadline(time.Time) error
}

// conn is the one JSON-RPC client for stet and its peers alike. It makes a call
// at a time, and encodes and decodes off the clock, so its own cost is a write and a read.
type conn struct {
	source source
	in     *bufio.Reader
	out    io.Writer
	// headers selects LSP's framing over one message a line.
	headers bool
	// answers has the results for the other side's requests, by method.
	answers object
	lastID  int
	frame   []byte
}

func newConn(from source, to io.Writer, headers bool) *conn {
	return &conn{source: from, in: bufio.NewReaderSize(from, 1<<20), out: to, headers: headers}
}

type message struct {
	ID     json.RawMessage
	Method string
	Result json.RawMessage
	Error  json.RawMessage
}

// call returns the time from the request's first byte to the reply's last.
func (c *conn) call(method string, params, result any) (time.Duration, error) {
	c.lastID++
	request, err := c.encode(object{"id": c.lastID, "method": method, "params": params})
	if err != nil {
		return 0, err
	}
	_ = c.source.SetReadDeadline(time.Now().Add(replyPatience)) // A broken source fails the read too.
	start := time.Now()
	if _, err := c.out.Write(request); err != nil {
		return 0, fmt.Errorf("%s: %w", method, err)
	}
	reply, arrived, err := c.nextReply()
	switch {
	case err != nil:
	case string(reply.ID) != strconv.Itoa(c.lastID):
		err = fmt.Errorf("the reply to request %d has the id %s", c.lastID, reply.ID)
	case reply.Error != nil:
		err = fmt.Errorf("%s", reply.Error)
	case result != nil:
		err = json.Unmarshal(reply.Result, result)
	}
	if err != nil {
		return 0, fmt.Errorf("%s: %w", method, err)
	}
	return arrived.Sub(start), nil
}

// nextReply skips notifications and answers requests until a reply comes.
func (c *conn) nextReply() (message, time.Time, error) {
	for {
		var next message
		err := c.readFrame()
		arrived := time.Now()
		if err == nil {
			err = json.Unmarshal(c.frame, &next)
		}
		if err == nil && next.Method != "" && next.ID != nil {
			err = c.send(object{"id": next.ID, "result": c.answers[next.Method]})
		}
		if err != nil || next.Method == "" {
			return next, arrived, err
		}
	}
}

// serveInBackground plays an editor that nobody types in. No call may follow.
func (c *conn) serveInBackground() {
	_ = c.source.SetReadDeadline(time.Time{})
	go func() { _, _, _ = c.nextReply() }() // It returns when the other side ends.
}

func (c *conn) notify(method string) error {
	return c.send(object{"method": method, "params": object{}})
}

func (c *conn) send(fields object) error {
	frame, err := c.encode(fields)
	if err == nil {
		_, err = c.out.Write(frame)
	}
	return err
}

func (c *conn) encode(fields object) ([]byte, error) {
	fields["jsonrpc"] = "2.0"
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(fields); err != nil || !c.headers {
		return body.Bytes(), err
	}
	return fmt.Appendf(nil, "Content-Length: %d\r\n\r\n%s", body.Len(), body.Bytes()), nil
}

func (c *conn) readFrame() error {
	if !c.headers {
		return c.readLine()
	}
	length := 0
	for {
		if err := c.readLine(); err != nil {
			return err
		}
		header := bytes.TrimSpace(c.frame)
		if len(header) == 0 {
			break
		}
		if digits, ok := bytes.CutPrefix(header, []byte("Content-Length: ")); ok {
			length, _ = strconv.Atoi(string(digits)) // A bad length fails as bad JSON.
		}
	}
	if length > cap(c.frame) {
		c.frame = make([]byte, length)
	}
	c.frame = c.frame[:max(length, 0)]
	_, err := io.ReadFull(c.in, c.frame)
	return err
}

func (c *conn) readLine() error {
	c.frame = c.frame[:0]
	for {
		piece, err := c.in.ReadSlice('\n')
		c.frame = append(c.frame, piece...)
		if !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}
