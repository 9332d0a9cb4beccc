package handlers

import (
	"sync"

	"stet/handlers/paging"
)

const maxRememberedFiles = 4096

// Memory knows which files a caller has read only a part of. Writing such a file
// back shorter is how the unread part gets lost. The zero value is ready.
type Memory struct {
	mu    sync.Mutex
	reads map[string]reading
}

// reading says that the first seenBytes of the content with this hash were returned.
type reading struct {
	hash      string
	seenBytes int64
	whole     bool
}

// noteRead records that a page of a file was returned.
func (m *Memory) noteRead(abs, hash string, page paging.Page) {
	m.mu.Lock()
	defer m.mu.Unlock()
	read, known := m.reads[abs]
	if m.reads == nil {
		m.reads = map[string]reading{}
	}
	if !known && len(m.reads) >= maxRememberedFiles {
		for other := range m.reads {
			delete(m.reads, other)
			break
		}
	}
	if read.hash != hash {
		read = reading{hash: hash}
	}
	if page.Start <= read.seenBytes {
		read.seenBytes, read.whole = max(read.seenBytes, page.Start+int64(len(page.Content))), read.whole || !page.Truncated
	}
	m.reads[abs] = read
}

func (m *Memory) readOnlyPart(abs string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	read, known := m.reads[abs]
	return known && !read.whole
}
