package agent

import (
	"testing"

	"github.com/autocode/autocode/events"
)

func TestOpenCodeKeepsTheUsersConfigInOrder(t *testing.T) {
	request := Request{Stage: events.StageBuild, Workspace: "/w", Env: []string{opencodeVariable + `={
		"z": "http://x/*,}*/", // a comment
		"agent": {"build": {"permission": {"bash": {"*":"allow","rm *":"deny",},},},}, /* another */
	}`}}
	want := `{"z":"http://x/*,}*/","agent":{"build":{"permission":{"bash":{"*":"allow","rm *":"deny"},` +
		`"external_directory":{"/w/*":"allow"}}}},"experimental":{"continue_loop_on_deny":true}}`
	if _, got, err := opencodeConfig(request); got != want || err != nil {
		t.Errorf("got %s and %v", got, err)
	}
	request.Env = []string{opencodeVariable + "=[]"}
	if _, _, err := opencodeConfig(request); err == nil {
		t.Error("an array was taken for a configuration")
	}
}
