package spool

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// New returns a private temporary file that has no name, so that a crash leaves no secret behind.
func New() (*os.File, error) {
	file, err := os.CreateTemp("", "autocode-spool-")
	if err != nil {
		return nil, fmt.Errorf("create a temporary file: %w", err)
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// Store puts into the pack whatever write produces, without holding it in memory.
func Store(pack source.Payloads, write func(io.Writer) error) (events.Ref, error) {
	file, err := New()
	if err != nil {
		return events.Ref{}, err
	}
	defer file.Close()
	buffer := bufio.NewWriter(file)
	if err := write(buffer); err != nil {
		return events.Ref{}, err
	}
	if err := buffer.Flush(); err != nil {
		return events.Ref{}, err
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return events.Ref{}, err
	}
	return pack.PutFrom(file)
}
