// Package client talks to a sidecar, as its owner or as an assistant. The CLI,
// the MCP server and the tests all use it.
package client

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"go.lsp.dev/uri"

	"stet/guard/fault"
	"stet/server/attach"
	"stet/server/rpc"
	"stet/server/wire"
)

// Client is one connection to a sidecar. It is safe for concurrent use.
type Client struct {
	// Socket is where assistants attach, if the sidecar listens.
	Socket string
	// Root is where this client's relative paths start.
	Root string
	// AfterClose, if set, runs at the end of Close.
	AfterClose func()

	conn      *rpc.Conn
	handle    rpc.Handler
	lastToken atomic.Int64
	watchers  sync.Map
}

// Owner describes the owner of a sidecar.
type Owner struct {
	Name string
	// Folders are absolute. Without any, the sidecar's own root is the workspace.
	Folders           []string
	Capabilities      wire.Capabilities
	Settings          map[string]any
	PositionEncodings []string
	Lines             bool
	// Handle takes the sidecar's requests and notifications. Notifications come
	// in order on the read loop, so for those it must not wait for a call.
	Handle rpc.Handler
}

func start(transport io.ReadWriteCloser, lines bool, handle rpc.Handler) *Client {
	c := &Client{handle: handle}
	c.conn = rpc.New(transport, rpc.Options{Lines: lines, Trusted: true, OnCall: handle, OnNotification: c.notified})
	c.conn.Start(context.Background())
	return c
}

// Own initializes the sidecar at the other end of transport.
func Own(ctx context.Context, transport io.ReadWriteCloser, owner Owner) (*Client, error) {
	c := start(transport, owner.Lines, owner.Handle)
	var folders []map[string]any
	for _, folder := range owner.Folders {
		folders = append(folders, map[string]any{"uri": uri.File(folder), "name": ""})
	}
	var result struct {
		Capabilities struct {
			Experimental wire.Announcement `json:"experimental"`
		} `json:"capabilities"`
	}
	err := c.Call(ctx, "initialize", map[string]any{
		"clientInfo":            map[string]string{"name": owner.Name},
		"workspaceFolders":      folders,
		"initializationOptions": owner.Settings,
		"capabilities": map[string]any{
			"experimental": owner.Capabilities,
			"general":      map[string]any{"positionEncodings": owner.PositionEncodings},
		},
	}, &result)
	if err == nil {
		err = c.Notify("initialized", struct{}{})
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	c.Socket, c.Root = result.Capabilities.Experimental.Stet.Socket, result.Capabilities.Experimental.Stet.Root
	return c, nil
}

// Dial connects to a sidecar's socket, without the handshake that tools need.
func Dial(ctx context.Context, socket string) (*Client, error) {
	transport, err := attach.Dial(ctx, socket)
	if err != nil {
		return nil, err
	}
	c := start(transport, true, nil)
	c.Socket = socket
	return c, nil
}

// Attach connects to a running sidecar as an assistant.
func Attach(ctx context.Context, socket string, params wire.AttachParams) (*Client, error) {
	c, err := Dial(ctx, socket)
	if err != nil {
		return nil, err
	}
	params.Protocol = wire.AttachProtocol
	var result wire.AttachResult
	if err := c.Call(ctx, wire.Attach, params, &result); err != nil {
		c.Close()
		return nil, err
	}
	c.Root = result.Root
	return c, nil
}

// Call sends any request. Cancelling ctx cancels it in the sidecar too.
func (c *Client) Call(ctx context.Context, method string, params, result any) error {
	err := c.conn.Call(ctx, method, params, result)
	if errors.Is(err, rpc.ErrClosed) {
		return fault.New(fault.IO, "the sidecar ended before it answered; its editor may have closed").
			WithHint("A change that was still under review was not made. Check the file, then try again.")
	}
	return err
}

// Notify sends any notification.
func (c *Client) Notify(method string, params any) error { return c.conn.Notify(method, params) }

// Tool calls a tool with a JSON object of arguments. onProgress may be nil, and must not wait.
func (c *Client) Tool(ctx context.Context, name string, arguments []byte, onProgress func(wire.Progress)) ([]byte, error) {
	return c.withProgress(ctx, wire.ToolPrefix+name, arguments, onProgress)
}

// Commit approves a proposal, and returns the tool's result.
func (c *Client) Commit(ctx context.Context, decision wire.CommitParams, onProgress func(wire.Progress)) ([]byte, error) {
	params, err := json.Marshal(decision)
	if err != nil {
		return nil, fault.New(fault.InvalidArgument, "the decision is not valid UTF-8: %v", err)
	}
	return c.withProgress(ctx, wire.Commit, params, onProgress)
}

func (c *Client) withProgress(ctx context.Context, method string, params jsontext.Value, onProgress func(wire.Progress)) ([]byte, error) {
	if params = bytes.TrimSpace(params); len(params) == 0 || string(params) == "null" {
		params = jsontext.Value("{}")
	}
	if bytes.ContainsRune(params, '\n') {
		params = params.Clone()
		_ = params.Compact() // a line break would end the frame; the check below reports a failure
	}
	if params.Kind() != '{' || !params.IsValid() {
		return nil, fault.New(fault.InvalidArgument, "the arguments are not a JSON object in valid UTF-8")
	}
	if onProgress != nil {
		token := strconv.FormatInt(c.lastToken.Add(1), 10)
		c.watchers.Store(token, onProgress)
		defer c.watchers.Delete(token)
		rest, separator := bytes.TrimSpace(params[1:]), ","
		if rest[0] == '}' {
			separator = ""
		}
		params = fmt.Appendf(nil, `{"workDoneToken":%s%s%s`, token, separator, rest)
	}
	var result jsontext.Value
	err := c.Call(ctx, method, params, &result)
	return result, err
}

func (c *Client) notified(ctx context.Context, method string, params []byte) (any, error) {
	var progress wire.ProgressParams
	if method == wire.ProgressMethod && json.Unmarshal(params, &progress) == nil {
		if watcher, ok := c.watchers.Load(string(progress.Token)); ok {
			if progress.Value.Kind == "report" {
				watcher.(func(wire.Progress))(progress.Value)
			}
			return nil, nil
		}
	}
	if c.handle != nil {
		_, _ = c.handle(ctx, method, params)
	}
	return nil, nil
}

// Done is closed when the connection has ended.
func (c *Client) Done() <-chan struct{} { return c.conn.Done() }

// Close ends the connection. That withdraws an assistant's proposals, and ends an owner's sidecar.
func (c *Client) Close() {
	c.conn.Shutdown()
	if c.AfterClose != nil {
		c.AfterClose()
	}
}
