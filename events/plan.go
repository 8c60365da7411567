package events

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Plan is what a person approves.
type Plan struct {
	Summary    string      `json:"summary"`
	Exclusions []string    `json:"exclusions"`
	Criteria   []Criterion `json:"criteria"`
	Milestones []Milestone `json:"milestones"`
	Regression *Regression `json:"regression"`
}

// CriterionKind says how a criterion is judged.
type CriterionKind string

// The kinds of criterion. The first three have a check, and the others need a person.
const (
	CriterionCheck CriterionKind = "check"
	// CriterionBrief is output that the brief spells out.
	CriterionBrief CriterionKind = "brief"
	// CriterionLifecycle must survive a kill and restart.
	CriterionLifecycle CriterionKind = "lifecycle"
	CriterionHuman     CriterionKind = "human"
	CriterionVisual    CriterionKind = "visual"
)

// Criterion is one condition of success.
type Criterion struct {
	ID    string        `json:"id"`
	Text  string        `json:"text"`
	Kind  CriterionKind `json:"kind"`
	Check string        `json:"check"`
}

// NeedsPerson reports whether a person must review the criterion.
func (c Criterion) NeedsPerson() bool { return c.Kind == CriterionHuman || c.Kind == CriterionVisual }

// Milestone is a part of the work that is built, checked and reviewed by itself.
type Milestone struct {
	ID        string `json:"id"`
	Objective string `json:"objective"`
	// Criteria holds ids.
	Criteria []string `json:"criteria"`
}

// Regression names the tests that prove a bug is fixed.
type Regression struct {
	Command string   `json:"command"`
	Cases   []string `json:"cases"`
	// TestPaths are the globs of the files to lay over the initial source.
	TestPaths []string `json:"test_paths"`
}

// CriteriaOf returns the criteria that any of the milestones names, in the plan's order.
func (p *Plan) CriteriaOf(milestones ...Milestone) []Criterion {
	named := map[string]bool{}
	for _, milestone := range milestones {
		for _, id := range milestone.Criteria {
			named[id] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(p.Criteria), func(c Criterion) bool { return !named[c.ID] })
}

func (p *Plan) validate(workflow Workflow) error {
	if len(p.Criteria) == 0 || len(p.Milestones) == 0 {
		return errors.New("a plan needs at least one criterion and one milestone")
	}
	criteria, err := distinctIDs("criterion", p.Criteria, func(c Criterion) string { return c.ID })
	if err != nil {
		return err
	}
	if _, err := distinctIDs("milestone", p.Milestones, func(m Milestone) string { return m.ID }); err != nil {
		return err
	}
	covered := map[string]bool{}
	for _, milestone := range p.Milestones {
		if len(milestone.Criteria) == 0 {
			return fmt.Errorf("milestone %s names no criterion", milestone.ID)
		}
		for _, id := range milestone.Criteria {
			if !criteria[id] {
				return fmt.Errorf("milestone %s names the criterion %q, which the plan lacks", milestone.ID, id)
			}
			covered[id] = true
		}
	}
	for _, criterion := range p.Criteria {
		if err := criterion.validate(); err != nil {
			return fmt.Errorf("criterion %s: %w", criterion.ID, err)
		}
		if !covered[criterion.ID] {
			return fmt.Errorf("criterion %s is in no milestone", criterion.ID)
		}
	}
	if workflow == WorkflowBugfix {
		return p.Regression.validate()
	}
	return nil
}

func (c Criterion) validate() error {
	switch err := oneOf("kind", c.Kind, CriterionCheck, CriterionBrief, CriterionLifecycle, CriterionHuman, CriterionVisual); {
	case err != nil:
		return err
	case c.NeedsPerson() && c.Check != "":
		return fmt.Errorf(`a person judges the kind %s, so its check must be ""`, c.Kind)
	case !c.NeedsPerson() && blank(c.Check):
		return fmt.Errorf("the kind %s needs a check command", c.Kind)
	case strings.ContainsRune(c.Check, 0):
		return errors.New("its check holds a NUL, which no shell accepts")
	}
	return nil
}

func (r *Regression) validate() error {
	if r == nil || blank(r.Command) || len(r.Cases) == 0 {
		return errors.New("the plan of a bug fix needs a regression with a command and at least one case")
	}
	if strings.ContainsRune(r.Command+strings.Join(r.Cases, ""), 0) {
		return errors.New("the regression holds a NUL, which no shell accepts")
	}
	_, err := distinctIDs("regression case", r.Cases, func(name string) string { return name })
	return err
}

// distinctIDs returns the set of the items' ids, none of which may be blank or repeated.
func distinctIDs[T any](what string, items []T, id func(T) string) (map[string]bool, error) {
	seen := make(map[string]bool, len(items))
	for _, item := range items {
		name := id(item)
		if blank(name) {
			return nil, fmt.Errorf("a %s has an empty id", what)
		}
		if seen[name] {
			return nil, fmt.Errorf("the %s %q appears twice", what, name)
		}
		seen[name] = true
	}
	return seen, nil
}
