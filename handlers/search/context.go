package search

import (
	"bytes"
	"io"

	"stet/handlers/text"
)

// addContext reads the file a second time for the lines around its matches,
// so that the first reading, which is of every file, keeps none.
func (s *searcher) addContext(source io.ReaderAt, encoding text.Encoding) error {
	open, reach := s.found.matches, s.query.ContextLines
	if len(open) == 0 || reach <= 0 || s.query.FilesOnly {
		return nil
	}
	if err := s.reader.Open(source, encoding); err != nil {
		return err
	}
	for s.ctx.Err() == nil {
		chunk, ok := s.reader.Next()
		if !ok {
			break
		}
		if chunk.CharsBefore > 0 || chunk.FirstLine+bytes.Count(chunk.Text, []byte{'\n'}) < open[0].Line-reach {
			continue
		}
		number := chunk.FirstLine
		for line := range bytes.Lines(chunk.Text) {
			for open[0].Line+reach < number {
				if open = open[1:]; len(open) == 0 {
					return nil
				}
			}
			if open[0].Line-reach <= number {
				giveLine(open, reach, number, shown(text.TrimEnding(line)))
			}
			number++
		}
	}
	return s.reader.Err()
}

func giveLine(matches []Match, reach, number int, content string) {
	for i := 0; i < len(matches) && matches[i].Line-reach <= number; i++ {
		if m := &matches[i]; number < m.Line {
			m.Before = append(m.Before, content)
		} else if number > m.Line {
			m.After = append(m.After, content)
		}
	}
}
