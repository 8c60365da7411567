package process

import (
	"errors"
	"io"
	"os"
	"reflect"
	"syscall"
	"time"
)

// maxBuffered is the most that a pipe holds. It ends the last read of a pipe that a descendant keeps filling.
const maxBuffered = 1 << 20

// pipes connects a command to streams that are not files. os/exec would wait
// for every descendant to close them, or drop output after a fixed delay.
type pipes struct {
	theirs  []*os.File
	input   *os.File
	source  io.Reader
	outputs []*output
}

type output struct {
	pipe   *os.File
	sink   io.Writer
	err    error
	copied chan struct{}
}

// connect returns the spec with streams that are all files or nil.
func (p *pipes) connect(spec Spec) (files Spec, err error) {
	files = spec
	if _, isFile := spec.Stdin.(*os.File); !isFile && spec.Stdin != nil {
		theirs, ours, err := os.Pipe()
		if err != nil {
			return files, err
		}
		files.Stdin, p.input, p.source, p.theirs = theirs, ours, spec.Stdin, append(p.theirs, theirs)
	}
	if files.Stdout, err = p.outputTo(spec.Stdout); err != nil {
		return files, err
	}
	if reflect.ValueOf(spec.Stderr).Comparable() && spec.Stderr == spec.Stdout {
		files.Stderr = files.Stdout
		return files, nil
	}
	files.Stderr, err = p.outputTo(spec.Stderr)
	return files, err
}

func (p *pipes) outputTo(sink io.Writer) (io.Writer, error) {
	if _, isFile := sink.(*os.File); isFile || sink == nil {
		return sink, nil
	}
	ours, theirs, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	p.theirs = append(p.theirs, theirs)
	p.outputs = append(p.outputs, &output{pipe: ours, sink: sink, copied: make(chan struct{})})
	return theirs, nil
}

// abandon closes the pipes of a command that did not start.
func (p *pipes) abandon() {
	p.handedOver()
	p.input.Close()
	for _, out := range p.outputs {
		out.pipe.Close()
	}
}

// handedOver closes the command's ends, of which it now has copies.
func (p *pipes) handedOver() {
	for _, file := range p.theirs {
		file.Close()
	}
}

func (p *pipes) start() {
	if p.input != nil {
		go func() {
			_, _ = io.Copy(p.input, p.source) // A command need not read its input.
			p.input.Close()
		}()
	}
	for _, out := range p.outputs {
		go out.copy()
	}
}

// finish delivers what has been written so far, and returns the sinks' errors.
func (p *pipes) finish() (err error) {
	p.input.Close()
	for _, out := range p.outputs {
		_ = out.pipe.SetReadDeadline(time.Now()) // It fails only if the copy has ended.
		<-out.copied
		err = errors.Join(err, out.err)
	}
	return err
}

func (o *output) copy() {
	defer o.pipe.Close()
	_, err := io.Copy(o, o.pipe)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		_ = o.pipe.SetReadDeadline(time.Time{})
		o.copyBuffered()
	}
	close(o.copied)
	// A server that lingers would die of SIGPIPE if nobody read its log.
	_, _ = io.Copy(io.Discard, o.pipe)
}

// copyBuffered reads until the pipe, which does not block, is empty.
func (o *output) copyBuffered() {
	conn, err := o.pipe.SyscallConn()
	if err != nil {
		return
	}
	_ = conn.Control(func(fd uintptr) {
		buffer := make([]byte, 32<<10)
		for total := 0; total < maxBuffered; {
			n, _ := syscall.Read(int(fd), buffer)
			if n <= 0 {
				return
			}
			total += n
			_, _ = o.Write(buffer[:n])
		}
	})
}

// Write never fails, so that a broken sink does not block the command.
func (o *output) Write(data []byte) (int, error) {
	if o.err == nil {
		_, o.err = o.sink.Write(data)
	}
	return len(data), nil
}
