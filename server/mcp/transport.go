package mcp

import (
	"context"
	"io"
	"math"
	"slices"
	"strconv"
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
	// shortcut may give a function that answers a request in place of the SDK.
	shortcut func(*jsonrpc.Request) func(context.Context) *jsonrpc.Response
	atEnd    func()

	workers *workers
	places  chan struct{}
	mu      sync.Mutex
	open    map[jsonrpc.ID]openRequest
}

// openRequest has a context that ends if the host cancels the request.
type openRequest struct {
	wanted context.Context
	cancel context.CancelFunc
}

type envelope struct {
	Version string         `json:"jsonrpc"`
	ID      any            `json:"id"`
	Method  string         `json:"method,omitzero"`
	Params  jsontext.Value `json:"params,omitzero"`
	Error   *jsonrpc.Error `json:"error,omitzero"`
}

func newTransport(stream io.ReadWriteCloser, shortcut func(*jsonrpc.Request) func(context.Context) *jsonrpc.Response, atEnd func()) *transport {
	return &transport{
		frames: rpc.LineFrames(stream), stream: stream, shortcut: shortcut, atEnd: atEnd,
		workers: newWorkers(), places: make(chan struct{}, maxOpenRequests), open: map[jsonrpc.ID]openRequest{},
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
			t.refuse(ctx, jsonrpc.ID{}, "send one JSON-RPC message a line, not a batch, with an id that is text or a whole number below 2^53")
			continue
		}
		request, _ := message.(*jsonrpc.Request)
		if request != nil && request.Method == "notifications/cancelled" {
			t.cancel(request.Params)
		}
		if request == nil || !request.IsCall() || request.Method == "subscriptions/listen" { // which stays open for good
			return message, nil
		}
		wanted, admitted := t.admit(ctx, request.ID)
		if !admitted {
			continue
		}
		answer := t.shortcut(request)
		if answer == nil {
			return message, nil
		}
		t.workers.run(func() { _ = t.Write(ctx, answer(wanted)) })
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
	if number, ok := request.ID.(float64); ok && (math.Abs(number) >= 1<<53 || number != math.Trunc(number)) {
		return nil, strconv.ErrRange // the SDK would answer under another id
	}
	id, err := jsonrpc.MakeID(request.ID)
	return &jsonrpc.Request{ID: id, Method: request.Method, Params: []byte(request.Params)}, err
}

func (t *transport) admit(ctx context.Context, id jsonrpc.ID) (wanted context.Context, admitted bool) {
	t.mu.Lock()
	_, taken := t.open[id]
	t.mu.Unlock()
	if taken {
		t.refuse(ctx, jsonrpc.ID{}, "an open request already has this id")
		return nil, false
	}
	if !t.takePlace(floodPatience) {
		t.refuse(ctx, id, "too many requests are open; wait for earlier ones to finish")
		return nil, false
	}
	wanted, cancel := context.WithCancel(context.Background())
	t.mu.Lock()
	defer t.mu.Unlock()
	t.open[id] = openRequest{wanted, cancel}
	return wanted, true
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

func (t *transport) cancel(params []byte) {
	var cancelled struct {
		ID any `json:"requestId"`
	}
	_ = json.Unmarshal(params, &cancelled)
	id, _ := jsonrpc.MakeID(cancelled.ID)
	t.mu.Lock()
	defer t.mu.Unlock()
	if request, ok := t.open[id]; ok {
		request.cancel()
	}
}

func (t *transport) refuse(ctx context.Context, id jsonrpc.ID, why string) {
	frame, _ := rpc.Marshal(envelope{Version: "2.0", ID: id.Raw(), Error: &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: why}})
	_, _ = t.frames.WriteFrame(ctx, frame)
}

func (t *transport) Write(ctx context.Context, message jsonrpc.Message) error {
	if response, ok := message.(*jsonrpc.Response); ok {
		t.mu.Lock()
		request, open := t.open[response.ID]
		delete(t.open, response.ID)
		t.mu.Unlock()
		if open {
			defer func() { <-t.places }()
		}
		if open && request.wanted.Err() != nil {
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
