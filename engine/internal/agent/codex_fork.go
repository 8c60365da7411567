package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
)

// codexForkRequests asks Codex's app server for a fork that ends before a turn. The answer has the id 2.
const codexForkRequests = `{"id":1,"method":"initialize","params":{"clientInfo":{"name":"autocode","version":"1"},"capabilities":{"experimentalApi":true}}}
{"method":"initialized"}
{"id":2,"method":"thread/fork","params":{"threadId":%s,"beforeTurnId":%s}}
`

type codexForkAnswer struct {
	ID     int
	Error  struct{ Message string }
	Result struct {
		Thread struct {
			ID    string
			Turns []struct{ ID string }
		}
	}
}

// forkCodexThread uses Codex's own fork.
func forkCodexThread(ctx context.Context, mark Bookmark, program Program) (string, error) {
	if mark.Queued || mark.Turn == "" {
		return "", errors.New("the prompt did not begin one of its own turns, and Codex forks only between those")
	}
	// The server ends with its input, whether or not it has answered.
	waiting, answered := io.Pipe()
	defer answered.Close()
	var answer codexForkAnswer
	stdout, stderr := &lines{overflow: func() { answered.Close() }, each: func(line []byte) {
		if read := decode[codexForkAnswer](line); read.ID == 2 {
			answer = read
			answered.Close()
		}
	}}, &tail{limit: reasonLimit}
	_, err := program.Run(ctx, Invocation{
		Args: []string{"app-server"}, Stdin: fmt.Sprintf(codexForkRequests, jsonString(mark.Session), jsonString(mark.Turn)), MoreStdin: waiting,
		Stdout: stdout, Stderr: stderr, Timeout: queryTimeout,
	})
	switch thread := answer.Result.Thread; {
	case err != nil:
		return "", err
	case thread.ID == "":
		return "", fmt.Errorf("`codex app-server` made no fork: %s", cmp.Or(answer.Error.Message, stderr.String(), "it gave no answer"))
	case slices.Contains(thread.Turns, struct{ ID string }{mark.Turn}):
		return "", errors.New("this version of Codex forks only a whole conversation")
	default:
		return thread.ID, nil
	}
}
