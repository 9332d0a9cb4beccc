package rpc

import "os"

// Stdio is this process's standard input and output as a transport.
type Stdio struct {
	// Polled says that waiting for input holds no thread.
	Polled bool

	input, output               *os.File
	restoreInput, restoreOutput func()
}

// OpenStdio takes over stdin and stdout until Restore.
func OpenStdio() *Stdio {
	s := &Stdio{}
	s.input, s.restoreInput, s.Polled = polled(os.Stdin)
	s.output, s.restoreOutput, _ = polled(os.Stdout)
	return s
}

func (s *Stdio) Read(into []byte) (int, error) { return s.input.Read(into) }

func (s *Stdio) Write(data []byte) (int, error) { return s.output.Write(data) }

// Close ends writing, and frees a write that waits for the peer.
func (s *Stdio) Close() error { return s.output.Close() }

// Restore gives stdin and stdout their modes back, for other processes that share them.
func (s *Stdio) Restore() {
	s.restoreOutput()
	s.restoreInput() // last, as the two may be one socket
}
