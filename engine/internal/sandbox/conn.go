package sandbox

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"syscall"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sys/unix"
)

// maxMessage is far more than a command line and an environment can hold.
const maxMessage = 64 << 20

// wire is JSON with its strings in hexadecimal, since paths and environments need not be UTF-8.
var wire = sync.OnceValue(func() json.Options {
	return json.JoinOptions(
		json.WithMarshalers(json.MarshalToFunc(func(out *jsontext.Encoder, text string) error {
			return out.WriteToken(jsontext.String(hex.EncodeToString([]byte(text))))
		})),
		json.WithUnmarshalers(json.UnmarshalFromFunc(func(in *jsontext.Decoder, text *string) error {
			token, err := in.ReadToken()
			if err != nil {
				return err
			}
			decoded, err := hex.DecodeString(token.String())
			*text = string(decoded)
			return err
		})),
	)
})

// A conn carries messages, and open files with them, between this program and a supervisor.
type conn struct {
	conn    *net.UnixConn
	sending sync.Mutex
}

// newConn returns a line, and its other end as a file that the caller closes.
func newConn() (*conn, *os.File, error) {
	// macOS cannot make a socket and close it on exec in one step.
	syscall.ForkLock.RLock()
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err == nil {
		unix.CloseOnExec(pair[0])
		unix.CloseOnExec(pair[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, err
	}
	theirs := os.NewFile(uintptr(pair[1]), "line")
	ours, err := connOn(os.NewFile(uintptr(pair[0]), "line"))
	if err != nil {
		return nil, nil, errors.Join(err, theirs.Close())
	}
	return ours, theirs, nil
}

// connOn takes over a file that is one end of a connection.
func connOn(file *os.File) (*conn, error) {
	defer file.Close()
	opened, err := net.FileConn(file)
	if local, ok := opened.(*net.UnixConn); ok {
		return &conn{conn: local}, nil
	}
	return nil, errors.Join(errors.New("no connection to a supervisor"), err)
}

func (l *conn) send(message any, files ...*os.File) error {
	body, err := json.Marshal(message, wire())
	if err != nil {
		return err
	}
	var rights []byte
	if len(files) > 0 {
		var descriptors []int
		for _, file := range files {
			descriptors = append(descriptors, int(file.Fd()))
		}
		rights = unix.UnixRights(descriptors...)
	}
	l.sending.Lock()
	defer l.sending.Unlock()
	if _, _, err := l.conn.WriteMsgUnix(binary.BigEndian.AppendUint32(nil, uint32(len(body))), rights, nil); err != nil {
		return err
	}
	_, err = l.conn.Write(body)
	return err
}

// receive decodes the next message, and returns the files that came with it, which the caller closes.
func (l *conn) receive(message any) (files []*os.File, err error) {
	header, rights := make([]byte, 4), make([]byte, unix.CmsgSpace(3*4))
	n, rightsLength, _, _, err := l.conn.ReadMsgUnix(header, rights)
	if err != nil {
		return nil, err
	}
	controls, _ := unix.ParseSocketControlMessage(rights[:rightsLength]) // The kernel wrote them.
	for _, control := range controls {
		descriptors, _ := unix.ParseUnixRights(&control)
		for _, descriptor := range descriptors {
			files = append(files, os.NewFile(uintptr(descriptor), "passed"))
		}
	}
	size := binary.BigEndian.Uint32(header)
	if n < len(header) || size > maxMessage {
		return files, io.ErrUnexpectedEOF
	}
	body := make([]byte, size)
	if _, err := io.ReadFull(l.conn, body); err != nil {
		return files, err
	}
	return files, json.Unmarshal(body, message, wire())
}

// ask sends a message and waits for the reply.
func (l *conn) ask(message any, files ...*os.File) (answer reply, err error) {
	if err := l.send(message, files...); err != nil {
		return answer, err
	}
	if _, err := l.receive(&answer); err != nil {
		return answer, err
	}
	return answer, answer.err()
}

// hungUp reports whether the other end of an idle line has closed.
func (l *conn) hungUp() bool {
	closed := true
	if raw, err := l.conn.SyscallConn(); err == nil {
		_ = raw.Control(func(descriptor uintptr) {
			_, _, err := unix.Recvfrom(int(descriptor), make([]byte, 1), unix.MSG_PEEK)
			closed = !errors.Is(err, unix.EAGAIN)
		})
	}
	return closed
}

func (l *conn) close() { l.conn.Close() }

func closeAll(files []*os.File) {
	for _, file := range files {
		file.Close()
	}
}
