package dap

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/google/go-dap"
)

// A request is a message from the editor. Its arguments are decoded by whoever answers it.
type request struct {
	dap.Request
	Arguments json.RawMessage `json:"arguments"`
	// malformed says why the message could not be read.
	malformed error
}

// A connection reads ahead of the request that is being answered, so that the editor can interrupt that one.
type connection struct {
	out io.Writer
	// sent counts our messages, and failure is the first error in writing one.
	sent    int
	failure error

	mutex     sync.Mutex
	working   int
	interrupt context.CancelFunc
}

// grace is how long the requests that came before a disconnect may still take.
const grace = 2 * time.Second

// read queues requests until the editor leaves, and then ends the work that is left.
func (c *connection) read(in io.Reader, queue chan<- request, endWork func()) {
	defer close(queue)
	defer time.AfterFunc(grace, endWork)
	messages := bufio.NewReader(in)
	for {
		var r request
		content, err := dap.ReadBaseMessage(messages)
		if _, badHeader := errors.AsType[*dap.BaseProtocolError](err); badHeader {
			queue <- request{malformed: err}
			skipToHeader(messages)
			continue
		} else if err != nil {
			return
		}
		if r.malformed = json.Unmarshal(content, &r); r.malformed == nil && r.Type != "request" {
			r.malformed = fmt.Errorf("its type is %q, and not \"request\"", r.Type)
		}
		if r.Command == "pause" || r.Command == "cancel" {
			c.cancel(r)
		}
		if queue <- r; r.Command == "disconnect" && r.malformed == nil {
			return
		}
	}
}

func skipToHeader(messages *bufio.Reader) {
	const header = "Content-Length: "
	for {
		if next, err := messages.Peek(len(header)); err != nil || string(next) == header {
			return
		}
		_, _ = messages.Discard(1) // It has just been peeked at.
	}
}

// cancel interrupts the request that is being answered, unless r names another.
func (c *connection) cancel(r request) {
	var named dap.CancelArguments
	_ = json.Unmarshal(r.Arguments, &named) // Bad arguments are reported when r is answered.
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.interrupt != nil && (r.Command == "pause" || named.RequestId == c.working) {
		c.interrupt()
	}
}

// begin returns the context in which a request is answered.
func (c *connection) begin(ctx context.Context, r request) (context.Context, context.CancelFunc) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	ctx, c.interrupt = context.WithCancel(ctx)
	c.working = r.Seq
	return ctx, c.interrupt
}

func (c *connection) header(kind string) dap.ProtocolMessage {
	c.sent++
	return dap.ProtocolMessage{Seq: c.sent, Type: kind}
}

func (c *connection) write(message dap.Message) {
	if c.failure == nil {
		c.failure = dap.WriteProtocolMessage(c.out, message)
	}
}

func (c *connection) respond(r request, body any, err error) {
	response := dap.Response{ProtocolMessage: c.header("response"), RequestSeq: r.Seq, Command: r.Command, Success: err == nil}
	if err != nil {
		// The text is a variable, since the editor would take braces in the format for one.
		response.Message = printable(err.Error())
		body = dap.ErrorResponseBody{Error: &dap.ErrorMessage{Id: 1, Format: "{_reason}", Variables: map[string]string{"_reason": response.Message}}}
		if errors.Is(err, context.Canceled) {
			response.Message = "cancelled"
		}
	}
	c.write(&struct {
		dap.Response
		Body any `json:"body,omitempty"`
	}{response, body})
}

func (c *connection) event(name string, body any) {
	c.write(&struct {
		dap.Event
		Body any `json:"body,omitempty"`
	}{dap.Event{ProtocolMessage: c.header("event"), Event: name}, body})
}
