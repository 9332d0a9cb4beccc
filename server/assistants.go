package server

import (
	"cmp"
	"context"
	"errors"
	"net"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"stet/guard"
	"stet/guard/fault"
	"stet/handlers/text"
	"stet/server/attach"
	"stet/server/client"
	"stet/server/rpc"
	"stet/server/wire"
)

const (
	maxNameBytes = 80
	// An assistant that reads nothing for this long is disconnected, so that its answers do not pile up.
	assistantWriteTimeout = 30 * time.Second
	acceptRetryDelay      = 100 * time.Millisecond
	peerAnswerTimeout     = 3 * time.Second
)

func (s *sidecar) acceptAssistants() {
	for {
		transport, err := s.listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil: // such as running out of descriptors, which passes
			time.Sleep(acceptRetryDelay)
		default:
			s.assistants.Go(func() { s.serveAssistant(transport) })
		}
	}
}

func (s *sidecar) serveAssistant(transport net.Conn) {
	var attached atomic.Pointer[session]
	var conn *rpc.Conn
	conn = rpc.New(impatient{transport}, rpc.Options{
		Lines: true,
		// Handing a small read to another thread costs a fifth of its time. It steps aside if it proves slow.
		InOrder: func(method string) bool { return method == wire.Attach || method == wire.ToolPrefix+"read_file" },
		OnCall: func(ctx context.Context, method string, params []byte) (any, error) {
			switch assistant := attached.Load(); {
			case assistant != nil:
				return assistant.call(ctx, method, params)
			case method == wire.Unsaved:
				return answer(params, s.unsavedAmong)
			case method == wire.Attach:
				return answer(params, func(asked wire.AttachParams) (any, error) { return s.attachAssistant(conn, asked, &attached) })
			}
			return nil, fault.New(fault.InvalidArgument, "the first call must be %s", wire.Attach).WithHint("Send {protocol, name, root}.")
		},
	})
	conn.Start(context.Background())
	select {
	case <-conn.Done():
	case <-s.closing:
		conn.ShutdownWithin(time.Second) // time enough to deliver the errors of withdrawn proposals
	}
}

func (s *sidecar) attachAssistant(conn *rpc.Conn, asked wire.AttachParams, attached *atomic.Pointer[session]) (any, error) {
	if asked.Protocol != wire.AttachProtocol {
		return nil, fault.New(fault.InvalidArgument, "the editor runs stet %s, which speaks protocol %d, not %d", s.options.Version, wire.AttachProtocol, asked.Protocol).
			WithHint("Use one version of stet for the editor and the assistant, and restart both.")
	}
	if !filepath.IsAbs(asked.Root) {
		return nil, fault.New(fault.InvalidArgument, "root must be an absolute path").WithHint("Give the directory that the assistant works in.")
	}
	root, err := guard.ResolveFolder(asked.Root)
	if err != nil {
		return nil, err
	}
	assistant := s.newSession(conn, cmp.Or(string(text.Prefix([]byte(asked.Name), maxNameBytes)), "assistant"))
	assistant.id, assistant.root, assistant.tightening = s.lastConnection.Add(1), root, asked.Settings
	if _, err := assistant.caller(); err != nil {
		return nil, err
	}
	attached.Store(assistant)
	current := s.current.Load()
	current.search.Warm()
	return wire.AttachResult{Protocol: wire.AttachProtocol, Version: s.options.Version, Workspace: current.name(), Root: root}, nil
}

// impatient closes a connection whose peer has stopped reading.
type impatient struct{ net.Conn }

func (c impatient) Write(data []byte) (int, error) {
	_ = c.SetWriteDeadline(time.Now().Add(assistantWriteTimeout))
	written, err := c.Conn.Write(data)
	if err != nil {
		_ = c.Close()
	}
	return written, err
}

func (s *sidecar) unsavedAmong(asked wire.Paths) (any, error) {
	return wire.Paths{Paths: slices.DeleteFunc(asked.Paths, func(abs string) bool { return !s.service.Workspace.BufferOf(abs).IsUnsaved() })}, nil
}

// askOtherSidecars fails if another editor has unsaved changes to one of the files, or cannot say.
func (s *sidecar) askOtherSidecars(ctx context.Context, paths []guard.Path) error {
	var asked wire.Paths
	for _, path := range paths {
		asked.Paths = append(asked.Paths, path.Abs())
	}
	for _, socket := range attach.Around(asked.Paths, s.socket()) {
		unsaved, err := askSidecar(ctx, socket, asked)
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(paths, func(path guard.Path) bool { return slices.Contains(unsaved, path.Abs()) }); i >= 0 {
			return fault.New(fault.UnsavedChanges, "%s has unsaved changes in another editor", paths[i])
		}
	}
	return nil
}

func askSidecar(ctx context.Context, socket string, asked wire.Paths) ([]string, error) {
	limited, cancel := context.WithTimeout(ctx, peerAnswerTimeout)
	defer cancel()
	var unsaved wire.Paths
	// A sidecar that is gone, or goes while it is asked, has no buffers to lose.
	refused := false
	if peer, err := client.Dial(limited, socket); err == nil {
		defer peer.Close()
		err = peer.Call(limited, wire.Unsaved, asked, &unsaved)
		refused = fault.Is(err, fault.Busy) || fault.Is(err, fault.InvalidArgument) || fault.Is(err, fault.TooLarge)
	}
	if refused || limited.Err() != nil {
		return nil, cmp.Or(ctx.Err(), error(fault.New(fault.Busy, "another editor on this workspace does not say whether the file has unsaved changes").
			WithHint("Resume or close that editor, then try again.")))
	}
	return unsaved.Paths, nil
}
