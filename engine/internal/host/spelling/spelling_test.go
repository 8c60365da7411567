package spelling

import (
	"strings"
	"testing"
)

func TestTheNearestWordIsSuggestedOnlyIfItIsNear(t *testing.T) {
	for word, want := range map[string]string{"Reivew": `did you mean "review"?`, "deploy": "use one of build, review"} {
		if err := Unknown("workflow", word, []string{"build", "review"}); !strings.HasSuffix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
