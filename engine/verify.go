package engine

import (
	"context"

	"github.com/autocode/autocode/engine/internal/sandbox/isolation"
	"github.com/autocode/autocode/engine/internal/tools/verify"
)

// ErrNoSandbox is in the error of a command that was to run in a sandbox, on a machine that has none.
var ErrNoSandbox = isolation.ErrNoSandbox

// VerifyOptions say what [Verify] must show, and how.
type VerifyOptions = verify.Options

// Verification is what [Verify] found.
type Verification = verify.Verification

// Verify replays a history in a scratch workspace that it removes again, and runs its last round of checks in the
// sandbox. A history that has no checks, or that did not end with passing ones, is no error and is not proved.
func Verify(ctx context.Context, history *History, options VerifyOptions, host Host) (Verification, error) {
	return verify.Verify(ctx, history.inner, options, host)
}

// TestChange is a test, a fixture, a test setting or a check script that differs from the base's.
type TestChange = verify.TestChange

// TestChanges lists how the tests of the final tree differ from those of the first. Call [History.Verify] before it.
// Unlike [Verify] it runs nothing, and does not know the globs that the base commit's configuration protects.
func (h *History) TestChanges() ([]TestChange, error) { return verify.RecordedTestChanges(h.inner) }

// BaseTests says how the checks end with the base's tests in place of the change's.
type BaseTests = verify.BaseTests

// The outcomes of the base's tests.
const (
	TestsUnchanged = verify.TestsUnchanged
	TestsPass      = verify.TestsPass
	TestsFail      = verify.TestsFail
)

// OnlyWithOwnTests is the finding that goes with [TestsFail].
const OnlyWithOwnTests = verify.OnlyWithOwnTests
