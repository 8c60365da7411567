package events

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"strings"
	"time"
)

// RunCreated is the first event of every run.
type RunCreated struct {
	Format int    `json:"format"`
	Rules  int    `json:"rules"`
	Origin Origin `json:"origin"`
	Brief  string `json:"brief"`
	// Workdir is where agents and checks start, relative to the workspace: "." or a path with slashes.
	Workdir string `json:"workdir"`
	// Workflow is the pin. If it is empty, the first dispatch recognizes the workflow.
	Workflow Workflow         `json:"workflow"`
	Roles    map[Role]Setting `json:"roles"`
	Source   Digest           `json:"source"`
	Policy   Policy           `json:"policy"`
	// Git is nil if the workspace was no Git repository.
	Git *Baseline `json:"git,omitzero"`
	// Protected counts the files of the initial source that the policy protects.
	Protected int `json:"protected,omitzero"`
	// LeftOut names some of what the first capture did not select, to explain a failure elsewhere.
	LeftOut []string `json:"left_out,omitempty"`
	// System is the operating system and architecture of the original run, such as "linux/amd64".
	System string `json:"system,omitzero"`
	// Dependencies are those at the start. Each round of checks notes its own.
	Dependencies Dependencies `json:"dependencies,omitzero" since:"2"`
	// Redacted is nil unless the recording is a redacted one, or a replay or fork of one.
	Redacted *Redaction `json:"redacted,omitzero" since:"2"`
	// Range is nil unless the recording is the history of some commits.
	Range *Range `json:"range,omitzero" since:"3"`
}

// Type returns "run.created".
func (*RunCreated) Type() Type { return TypeRunCreated }

func (r *RunCreated) String() string {
	origin := string(r.Origin.Kind)
	if fork := r.Origin.Fork; fork != nil {
		origin += " before " + firstLine(fork.Before)
	}
	return strings.TrimSpace(fmt.Sprintf("%s (%s) %s", cmp.Or(r.Workflow, "unpinned"), origin, firstLine(r.Brief)))
}

func (r *RunCreated) validate(version Version) error {
	faults := []error{r.Origin.validate(), r.Policy.Validate(), r.Dependencies.validate(), r.Range.validate(r)}
	if r.Workflow != "" {
		faults = append(faults, r.Workflow.Validate())
	}
	if r.Workflow == WorkflowSession && !version.Features().Sessions {
		faults = append(faults, fmt.Errorf("format %d has no workflow %q", version.Format, r.Workflow))
	}
	if r.Workdir != "" && !fs.ValidPath(r.Workdir) || strings.ContainsRune(r.Workdir, 0) {
		faults = append(faults, fmt.Errorf("workdir %.200q is not a path inside the workspace", r.Workdir))
	}
	if r.Git != nil {
		faults = append(faults, oneOf("object format", r.Git.ObjectFormat, ObjectFormatSHA1, ObjectFormatSHA256))
	}
	if r.Git != nil && r.Git.Head != "" {
		faults = append(faults, r.Git.Head.Validate())
	}
	for _, role := range Roles() {
		setting, ok := r.Roles[role]
		if !ok {
			return fmt.Errorf("the role %s is missing", role)
		}
		faults = append(faults, setting.Validate())
	}
	for role := range r.Roles {
		faults = append(faults, role.Validate())
	}
	return errors.Join(faults...)
}

// After returns the run as it stands after a decision. Only one that names checks changes it, and then in a copy.
func (r *RunCreated) After(decision *DecisionMade) *RunCreated {
	if decision.Kind != DecisionCheck {
		return r
	}
	changed := *r
	changed.Policy.Checks, changed.Policy.Setup = decision.Checks, decision.Setup
	return &changed
}

// OriginKind says how a run came about, and so what its journal can prove.
type OriginKind string

// The origins.
const (
	// OriginLive is a run of real agents.
	OriginLive OriginKind = "live"
	// OriginFresh is a replay whose checks ran again.
	OriginFresh OriginKind = "fresh"
	// OriginRecorded is a simulation: a replay that ran nothing.
	OriginRecorded OriginKind = "recorded"
	// OriginFork is a fresh replay up to a dispatch, and live from there.
	OriginFork OriginKind = "fork"
)

// Origin says where a run's events come from.
type Origin struct {
	Kind OriginKind `json:"kind"`
	// Recording is the digest of the recording in hexadecimal, and empty for a live run.
	Recording string `json:"recording"`
	// Fork is where a fork leaves that recording.
	Fork *ForkPoint `json:"fork,omitzero" since:"2"`
}

// ForkPoint is where a fork leaves its recording.
type ForkPoint struct {
	// Before is the dispatch or tool step that the fork does anew, such as build#2 or build#2.7.
	Before string `json:"before"`
	// Shared counts the recorded events that the fork replays.
	Shared int `json:"shared"`
	// Source is the tree from which it goes on.
	Source Digest `json:"source"`
}

func (o Origin) validate() error {
	if err := oneOf("origin", o.Kind, OriginLive, OriginFresh, OriginRecorded, OriginFork); err != nil {
		return err
	}
	if o.Fork != nil && (o.Kind != OriginFork || o.Fork.Shared < 1) {
		return errors.New("only a fork has a fork point, and it shares at least one event")
	}
	if o.Recording == "" {
		return nil
	}
	return new(Digest).UnmarshalText([]byte(o.Recording))
}

// ObjectFormat is the hash with which a Git repository names its objects.
type ObjectFormat string

// Git's object formats.
const (
	ObjectFormatSHA1   ObjectFormat = "sha1"
	ObjectFormatSHA256 ObjectFormat = "sha256"
)

// Baseline describes the Git repository in which a run began.
type Baseline struct {
	ObjectFormat ObjectFormat `json:"object_format"`
	// Commit names the bytes of the commit object whose tree is exactly the initial source, if the run kept one.
	Commit Ref `json:"commit,omitzero"`
	// Head is the commit that the repository was on, if it had one.
	Head CommitID `json:"head,omitzero" since:"2"`
}

// Policy is what a run was launched with, besides its roles.
type Policy struct {
	Checks         []string `json:"checks,omitempty"`
	Setup          string   `json:"setup,omitzero"`
	MaxBuilds      int      `json:"max_builds"`
	MaxPlanReviews int      `json:"max_plan_reviews"`
	Timeout        Duration `json:"timeout"`
	CheckTimeout   Duration `json:"check_timeout"`
	Include        []string `json:"include,omitempty"`
	Exclude        []string `json:"exclude,omitempty"`
	Protect        []string `json:"protect,omitempty"`
	ProtectChecks  []string `json:"protect_checks,omitempty"`
	VisualRefs     []string `json:"visual_refs,omitempty"`
	Progressive    bool     `json:"progressive,omitzero"`
	// MaxCost is in dollars, and zero for no cap.
	MaxCost float64 `json:"max_cost,omitzero" since:"2"`
	// MaxFile is the size in bytes above which a session leaves a file out.
	MaxFile int64 `json:"max_file,omitzero" since:"2"`
}

// Validate reports the first setting that no run can have.
func (p Policy) Validate() error {
	switch {
	case p.MaxBuilds < 1:
		return fmt.Errorf("max-builds is %d, and must be at least 1", p.MaxBuilds)
	case p.MaxPlanReviews < 1:
		return fmt.Errorf("max-plan-reviews is %d, and must be at least 1", p.MaxPlanReviews)
	case p.Timeout <= 0 || p.CheckTimeout <= 0:
		return errors.New("timeout and check-timeout must be longer than zero")
	case slices.ContainsFunc(slices.Concat(p.Checks, p.ProtectChecks), blank):
		return errors.New("a check is empty, and would always pass")
	}
	return ValidateCost(p.MaxCost)
}

// ValidateCost reports whether an amount of dollars can be a cap. Zero is none.
func ValidateCost(dollars float64) error {
	if dollars >= 0 && dollars <= math.MaxFloat64 {
		return nil
	}
	return fmt.Errorf("max-cost is %g, and must be an amount above zero", dollars)
}

func blank(text string) bool { return strings.TrimSpace(text) == "" }

// Duration is a length of time whose text form is Go's, such as "1h30m0s".
type Duration time.Duration

func (d Duration) String() string { return time.Duration(d).String() }

// MarshalText returns the text form.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText parses the text form.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	if err != nil {
		return fmt.Errorf("%.80q is not a duration such as 90s, 15m or 1h", text)
	}
	*d = Duration(parsed)
	return nil
}

// Workflow is a kind of job.
type Workflow string

// The workflows.
const (
	WorkflowBuild   Workflow = "build"
	WorkflowBugfix  Workflow = "bugfix"
	WorkflowDirect  Workflow = "direct"
	WorkflowRecord  Workflow = "record"
	WorkflowReview  Workflow = "review"
	WorkflowDiscuss Workflow = "discuss"
	// WorkflowSession is a person's own conversation with an agent, which its hooks report.
	WorkflowSession Workflow = "session"
)

// Validate reports whether w is a workflow.
func (w Workflow) Validate() error {
	return oneOf("workflow", w, WorkflowBuild, WorkflowBugfix, WorkflowDirect, WorkflowRecord, WorkflowReview, WorkflowDiscuss, WorkflowSession)
}

// Planned reports whether the workflow has a plan and a reviewer.
func (w Workflow) Planned() bool { return w == WorkflowBuild || w == WorkflowBugfix }
