package index

import (
	"bytes"
	"errors"
	"runtime"
	"time"

	"stet/handlers/search/grams"
	"stet/handlers/search/lines"
	"stet/handlers/search/walk"
)

const (
	// blockBytes is about how much a search reads for each candidate.
	blockBytes = 16 << 10
	// A larger file is a log or a dump that would be signed anew after each write. It is scanned.
	maxSignedBytes = 256 << 20
	filesPerTurn   = 64
	// Waiting for searches has an end, or they would stay slow for as long as they kept coming.
	firstSearchPatience = 10 * time.Second
	builderPatience     = time.Second
	progressInterval    = 250 * time.Millisecond
)

// content is what is known of one state of a file. It is immutable once stored.
type content struct {
	stamp    observed
	sequence uint64
	// blocks cover the file in order, and one with several signatures is repeated. A binary file has none.
	blocks []block
	// unsigned files are always scanned. A decoded file's blocks have no use as offsets.
	unsigned, decoded, misencoded bool
}

type block struct {
	offset, firstLine uint32
	column            grams.Column
}

func (f *file) onDisk() walk.File { return walk.File{Dir: f.dir.Dir, Entry: f.entry} }

// backgroundWorkers leaves a processor free, so that calls are answered at once.
func backgroundWorkers() int { return max(1, min(runtime.GOMAXPROCS(0)-1, 4)) }

func (ix *Index) hireBuilders() {
	for ix.builders < backgroundWorkers() && ix.builders*filesPerTurn < len(ix.pending) && ix.Phase() != Abandoned {
		ix.builders++
		ix.background.Go(ix.build)
	}
}

// giveWay waits for the searches now running, and takes the time from patience.
func (ix *Index) giveWay(patience *time.Duration) {
	running := ix.shared.searchesBegun.Load()
	for ix.shared.searchesEnded.Load() < running && *patience > 0 && ix.Phase() != Abandoned {
		began := time.Now()
		time.Sleep(time.Millisecond)
		*patience -= time.Since(began)
	}
}

// signing is one file on its way through a builder.
type signing struct {
	file       *file
	version    uint32
	content    *content
	signatures []grams.Signature
}

// builder holds the buffers of one goroutine that signs files.
type builder struct {
	shared *Shared
	signer grams.Signer
	reader lines.Reader
	opener walk.Opener
}

// build signs pending files until there are none.
func (ix *Index) build() {
	b := &builder{shared: ix.shared}
	var turn []signing
	patience := builderPatience
	for reported := time.Now(); ; {
		if turn = ix.exchange(turn); len(turn) == 0 {
			break
		}
		b.signer.Reset()
		for i := 0; i < len(turn) && ix.Phase() != Abandoned; i++ {
			ix.giveWay(&patience)
			b.sign(&turn[i])
		}
		b.opener.Close()
		if ix.Phase() == Signing && time.Since(reported) > progressInterval {
			ix.shared.OnProgress()
			reported = time.Now()
		}
	}
}

// exchange stores one turn's work and takes the next. A builder that gets none must stop.
func (ix *Index) exchange(turn []signing) []signing {
	ix.mu.Lock()
	if ix.Phase() != Abandoned {
		for i := range turn {
			ix.store(&turn[i])
		}
	}
	ix.signed.Add(int64(len(turn)))
	for turn = turn[:0]; len(turn) < filesPerTurn && len(ix.pending) > 0 && ix.Phase() != Abandoned; {
		f := ix.pending[len(ix.pending)-1]
		f.moveTo(&ix.unsigned)
		turn = append(turn, signing{file: f, version: f.version})
	}
	ended := false
	if len(turn) == 0 {
		ix.builders--
		ended = ix.builders == 0 && (ix.advance(Signing, Ready) || ix.Phase() == Abandoned)
	}
	ix.mu.Unlock()
	if ended {
		ix.shared.OnProgress()
	}
	return turn
}

func (ix *Index) store(s *signing) {
	if s.file.version != s.version {
		return
	}
	known, squeeze := s.content, ix.isShortOfMemory()
	for i := 0; i < len(known.blocks) && !known.unsigned; i++ {
		if ix.signatureBytes += int64(s.signatures[i].Bytes()); squeeze {
			s.signatures[i].Squeeze()
		}
		column, ok := ix.table.Add(s.signatures[i])
		if !ok {
			ix.removeBlocks(known.blocks[:i])
			known.unsigned = true
			break
		}
		ix.owners = append(ix.owners, make([]nodeID, ix.table.Columns()-len(ix.owners))...)
		known.blocks[i].column, ix.owners[column] = column, s.file.id
	}
	switch {
	case known.unsigned:
		known.blocks = nil
	case known.misencoded:
		s.file.moveTo(&ix.misencoded)
	default:
		s.file.moveTo(nil)
	}
	ix.sequence++
	known.sequence = ix.sequence
	s.file.content.Store(known)
}

// isShortOfMemory reports whether the pending files would not fit, if they are like
// those so far. Coarse signatures for all of them are far better than none for some.
func (ix *Index) isShortOfMemory() bool {
	const sampleFiles = 1000
	expectedBytes := ix.signatureBytes / max(int64(ix.sequence), sampleFiles) * int64(len(ix.pending))
	return expectedBytes+grams.SlackBytes > ix.shared.MemoryBytes-ix.shared.usedBytes.Load()
}

func (ix *Index) removeBlocks(blocks []block) {
	for _, b := range blocks {
		ix.table.Remove(b.column)
	}
}

func (b *builder) sign(s *signing) {
	s.content = &content{unsigned: true}
	before := time.Now()
	file, err := b.opener.Open(s.file.onDisk())
	if err != nil {
		return
	}
	defer file.Close()
	stamp, err := file.Stamp()
	if s.content.stamp = observe(stamp, err, before); err != nil {
		return
	}
	defer b.reader.Release()
	if err := b.reader.Open(file, b.shared.Encoding); err != nil || stamp.Size > maxSignedBytes {
		s.content.unsigned = !errors.Is(err, lines.ErrBinary)
		return
	}
	for chunk, ok := b.reader.Next(); ok; chunk, ok = b.reader.Next() {
		if chunk.IsPiece || chunk.Offset > 4*maxSignedBytes {
			return
		}
		s.content.misencoded = s.content.misencoded || !b.reader.Valid(chunk)
		b.signChunk(s, chunk)
	}
	// If the file changed meanwhile, its blocks and its stamp describe different states.
	after, err := file.Stamp()
	s.content.unsigned, s.content.decoded = err != nil || after != stamp || b.reader.Err() != nil, b.reader.Decoded()
}

// signChunk cuts a chunk into blocks of about equal size, at line ends.
func (b *builder) signChunk(s *signing, chunk lines.Chunk) {
	for text := chunk.Text; len(text) > 0; {
		size := len(text) / ((len(text) + blockBytes - 1) / blockBytes)
		if rest := bytes.IndexByte(text[size-1:], '\n'); rest >= 0 {
			size += rest
		} else {
			size = len(text)
		}
		s.signatures = b.signer.AppendSignatures(s.signatures, text[:size])
		for len(s.content.blocks) < len(s.signatures) {
			s.content.blocks = append(s.content.blocks, block{offset: uint32(chunk.Offset), firstLine: uint32(chunk.FirstLine)})
		}
		if size < len(text) {
			chunk.Offset += int64(size)
			chunk.FirstLine += bytes.Count(text[:size], []byte{'\n'})
		}
		text = text[size:]
	}
}
