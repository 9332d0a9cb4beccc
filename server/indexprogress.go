package server

import (
	"context"
	"fmt"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"stet/handlers/search"
	"stet/server/wire"
)

// indexProgress passes the index's state to the owner without ever holding up the build.
type indexProgress struct {
	mu      sync.Mutex
	latest  search.Status
	updated chan struct{}
	builds  int
}

func (s *sidecar) reportIndex(status search.Status) {
	p := &s.indexProgress
	p.mu.Lock()
	defer p.mu.Unlock()
	p.latest = status
	if p.updated == nil && status.State == "building" && s.showsWork {
		p.updated, p.builds = make(chan struct{}, 1), p.builds+1
		go s.showIndexBuild(jsontext.Value(fmt.Sprintf(`"stet-index-%d"`, p.builds)), p.updated)
	}
	signal(p.updated)
}

func (s *sidecar) showIndexBuild(token jsontext.Value, updated chan struct{}) {
	shown := &progress{conn: s.owner, token: token, title: "Indexing for search"}
	if (editor{s}).ask(context.Background(), editorAnswerTimeout, "window/workDoneProgress/create", map[string]any{"token": token}, nil) != nil {
		shown.token = nil
	}
	defer shown.end()
	for p := &s.indexProgress; ; {
		select {
		case <-updated:
		case <-s.closing:
			return
		}
		p.mu.Lock()
		status := p.latest
		if status.State != "building" {
			p.updated = nil
		}
		p.mu.Unlock()
		if status.State != "building" {
			return
		}
		shown.report(wire.Progress{Message: fmt.Sprintf("%d files", status.Files)})
	}
}
