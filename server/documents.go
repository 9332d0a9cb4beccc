package server

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"go.lsp.dev/protocol"

	"stet/handlers/text"
	"stet/handlers/workspace"
	"stet/server/wire"
)

// documentParams has the fields of all four sync notifications.
type documentParams struct {
	TextDocument struct {
		URI     string `json:"uri"`
		Version int32  `json:"version"`
		Text    string `json:"text"`
	} `json:"textDocument"`
	ContentChanges []struct {
		Range *protocol.Range `json:"range"`
		Text  string          `json:"text"`
	} `json:"contentChanges"`
}

func (s *sidecar) syncDocument(method string, raw []byte) error {
	if method == wire.BufferState {
		state, err := decode[wire.Buffer](raw)
		s.adoptBufferState(state)
		return err
	}
	event, isSync := strings.CutPrefix(method, "textDocument/did")
	if !isSync {
		return nil
	}
	// Dropping a change would leave a wrong picture of the buffer, so bytes that are not
	// UTF-8 are let in as U+FFFD. That marks the buffer as lossy, and it is never edited.
	var params documentParams
	undecodable := json.Unmarshal(raw, &params) != nil
	if undecodable {
		if err := json.Unmarshal(raw, &params, jsontext.AllowInvalidUTF8(true)); err != nil {
			return err
		}
	}
	files, current, document := s.service.Workspace, s.current.Load(), params.TextDocument
	switch open := files.ByID(document.URI); {
	case event == "Open":
		// Other schemes, and sensitive paths, are no business of the tools.
		if path, err := current.editorScope.Resolve(document.URI); err == nil && strings.HasPrefix(document.URI, "file:") {
			content, _ := text.CutMark([]byte(document.Text))
			files.Update(workspace.Buffer{ID: document.URI, Path: path, Version: document.Version, Text: content, Garbled: undecodable}, current.settings.Encoding)
		}
	case open == nil:
	case event == "Change":
		changed := *open
		changed.Version, changed.Garbled = document.Version, open.Garbled || undecodable
		for _, edit := range params.ContentChanges {
			changed.Text = s.applyEdit(changed.Text, edit.Range, edit.Text)
		}
		files.Update(changed, current.settings.Encoding)
	case event == "Save":
		saved := *open
		saved.Modified = false
		files.Put(saved)
	case event == "Close":
		files.Close(document.URI)
	}
	return nil
}

func (s *sidecar) applyEdit(content []byte, replaced *protocol.Range, inserted string) []byte {
	if replaced == nil {
		return []byte(inserted)
	}
	mapper := text.NewMapper(content, s.columns)
	start := mapper.Offset(int(replaced.Start.Line), int(replaced.Start.Character))
	end := max(start, mapper.Offset(int(replaced.End.Line), int(replaced.End.Character)))
	return slices.Concat(content[:start], []byte(inserted), content[end:])
}

func (s *sidecar) adoptBufferState(state wire.Buffer) {
	s.service.Workspace.Report(state.URI, state.Modified, state.Encoding, state.Lossy)
}
