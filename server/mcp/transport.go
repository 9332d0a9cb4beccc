package mcp

import (
	"context"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"stet/server/rpc"
)

const (
	maxOpenRequests = 512
	// floodPatience is how long reading pauses for a free place before it refuses a request.
	floodPatience = time.Second
	// endGrace is how long requests may go on once input has ended.
	endGrace = 2 * time.Second
)

// transport carries the SDK's messages in the sidecar's line framing. The SDK's
// own hangs up on one malformed line, drops the answers that are due when input
// ends, and takes any number of requests.
type transport struct {
	frames rpc.Frames
	stream io.Closer
	atEnd  func()

	places chan struct{}
	mu     sync.Mutex
	// wanted has each open request, and is false for one that the host has cancelled.
	wanted map[jsonrpc.ID]bool
}

type envelope struct {
	Version string         `json:"jsonrpc"`
	ID      any            `json:"id"`
	Method  string         `json:"method,omitzero"`
	Params  jsontext.Value `json:"params,omitzero"`
	Error   *jsonrpc.Error `json:"error,omitzero"`
}

func newTransport(stream io.ReadWriteCloser, atEnd func()) *transport {
	return &transport{
		frames: rpc.LineFrames(stream), stream: stream, atEnd: atEnd,
		places: make(chan struct{}, maxOpenRequests), wanted: map[jsonrpc.ID]bool{},
	}
}

func (t *transport) Connect(context.Context) (sdk.Connection, error) { return t, nil }

func (t *transport) SessionID() string { return "" }

func (t *transport) Close() error { return t.stream.Close() }

func (t *transport) Read(ctx context.Context) (jsonrpc.Message, error) {
	for {
		frame, _, err := t.frames.ReadFrame(ctx)
		if err != nil {
			t.atEnd()
			t.awaitAnswers()
			return nil, err
		}
		message, err := decode(frame)
		if err != nil {
			t.refuse(ctx, jsonrpc.ID{}, "send one JSON-RPC message a line; batches are not supported")
			continue
		}
		if request, ok := message.(*jsonrpc.Request); !ok || t.admit(ctx, request) {
			return message, nil
		}
	}
}

func decode(frame []byte) (jsonrpc.Message, error) {
	var request envelope
	if err := json.Unmarshal(frame, &request, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)); err != nil {
		return nil, err
	}
	if request.Method == "" {
		return jsonrpc.DecodeMessage(frame)
	}
	id, err := jsonrpc.MakeID(request.ID)
	return &jsonrpc.Request{ID: id, Method: request.Method, Params: []byte(request.Params)}, err
}

func (t *transport) admit(ctx context.Context, request *jsonrpc.Request) bool {
	if request.Method == "notifications/cancelled" {
		t.noteCancel(request.Params)
	}
	if !request.IsCall() || request.Method == "subscriptions/listen" { // the latter stays open for good
		return true
	}
	if !t.takePlace(floodPatience) {
		t.refuse(ctx, request.ID, "too many requests are open; wait for earlier ones to finish")
		return false
	}
	t.mu.Lock()
	_, taken := t.wanted[request.ID]
	if !taken {
		t.wanted[request.ID] = true
	}
	t.mu.Unlock()
	if taken {
		<-t.places
		t.refuse(ctx, jsonrpc.ID{}, "an open request already has this id")
	}
	return !taken
}

func (t *transport) takePlace(patience time.Duration) bool {
	select {
	case t.places <- struct{}{}:
		return true
	default:
	}
	select {
	case t.places <- struct{}{}:
		return true
	case <-time.After(patience):
		return false
	}
}

func (t *transport) awaitAnswers() {
	deadline := time.Now().Add(endGrace)
	for range maxOpenRequests {
		if !t.takePlace(time.Until(deadline)) {
			return
		}
	}
}

func (t *transport) noteCancel(params []byte) {
	var cancelled struct {
		ID any `json:"requestId"`
	}
	_ = json.Unmarshal(params, &cancelled)
	id, _ := jsonrpc.MakeID(cancelled.ID)
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.wanted[id] {
		t.wanted[id] = false
	}
}

func (t *transport) refuse(ctx context.Context, id jsonrpc.ID, why string) {
	frame, _ := rpc.Marshal(envelope{Version: "2.0", ID: id.Raw(), Error: &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: why}})
	_, _ = t.frames.WriteFrame(ctx, frame)
}

func (t *transport) Write(ctx context.Context, message jsonrpc.Message) error {
	if response, ok := message.(*jsonrpc.Response); ok {
		t.mu.Lock()
		wanted, open := t.wanted[response.ID]
		delete(t.wanted, response.ID)
		t.mu.Unlock()
		if open {
			defer func() { <-t.places }()
		}
		if open && !wanted {
			return nil // hosts treat an answer to a cancelled request as a protocol error
		}
	}
	frame, err := encode(message)
	if err == nil {
		_, err = t.frames.WriteFrame(ctx, frame)
	}
	return err
}

// encode wraps a result as it is, where the SDK would scan all of it again.
func encode(message jsonrpc.Message) ([]byte, error) {
	response, ok := message.(*jsonrpc.Response)
	if !ok || response.Error != nil {
		return jsonrpc.EncodeMessage(message)
	}
	id, err := rpc.Marshal(response.ID.Raw())
	return slices.Concat[[]byte]([]byte(`{"jsonrpc":"2.0","id":`), id, []byte(`,"result":`), response.Result, []byte(`}`)), err
}
