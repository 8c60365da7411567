package share

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/autocode/autocode/events"
)

// A role is what redaction does with a key whose value is more than text, numbers and their like.
type role int

const (
	_ role = iota
	tree
	prose
	blob
	transcriptLines
	receiptList
	stepList
	checkSummary
	report
	// kept is a digest that names no payload, or that is renewed elsewhere.
	kept
	// dropped is the base commit, which only archived checks need, and whose tree may no longer be the source.
	dropped
	// pathList and pathItems name files of the workspace, as strings and under the key Path.
	pathList
	pathItems
)

// roleOf must know every digest and payload of the format, by its Go type and field. A test sees to that.
func roleOf(owner reflect.Type, field reflect.StructField) role {
	switch owner.Name() + "." + field.Name {
	case "RunCreated.Source", "ForkPoint.Source", "Dispatch.Source", "DispatchFinished.Source", "DispatchAbandoned.Source",
		"ChecksFinished.Source", "ChecksFinished.SourceAfter", "SourceEdited.Source", "PublicRequest.Source", "Step.Source", "Step.Before", "Step.Git", "Step.Sure",
		"Summary.Source", "Summary.SourceAfter", "Receipt.Source", "GitView.Head", "GitView.Index", "GitView.Base":
		return tree
	case "DispatchStarted.Prompt":
		return prose
	case "Receipt.Output":
		return blob
	case "Activity.Transcript":
		return transcriptLines
	case "Activity.Receipts":
		return receiptList
	case "Activity.Steps":
		return stepList
	case "ChecksFinished.Summary", "ReplayRefused.Summary":
		return checkSummary
	case "DispatchFinished.Report":
		return report
	case "Scope.Plan", "Redaction.From":
		return kept
	case "Baseline.Commit":
		return dropped
	case "RunCreated.LeftOut", "Conditions.LeftOut", "GitView.Intended":
		return pathList
	case "Notes.NotCaptured", "GitView.Submodules":
		return pathItems
	}
	return 0
}

var errUnknown = errors.New("this release cannot redact it")

// rewrite redacts, in place, the value of package events to which a pointer leads.
func (r *redactor) rewrite(pointer any) error {
	return errors.Join(r.value(reflect.ValueOf(pointer)), r.ctx.Err())
}

func (r *redactor) value(v reflect.Value) error {
	switch kind := v.Kind(); {
	case isPlain(v.Type()):
	case kind == reflect.String:
		v.SetString(r.text(v.String()))
	case kind == reflect.Pointer && v.IsNil():
	case kind == reflect.Pointer:
		return r.value(v.Elem())
	case kind == reflect.Slice && v.Type().Elem().Kind() != reflect.Uint8:
		for n := range v.Len() {
			if err := r.value(v.Index(n)); err != nil {
				return err
			}
		}
	case v.Type() == reflect.TypeFor[map[events.Role]events.Setting]():
		for key, setting := range v.Seq2() {
			changed := reflect.New(setting.Type()).Elem()
			changed.Set(setting)
			if err := r.value(changed); err != nil {
				return err
			}
			v.SetMapIndex(key, changed)
		}
	case kind == reflect.Struct:
		for field, value := range v.Fields() {
			if err := r.field(v, field, value); err != nil {
				return fmt.Errorf("%s: %w", strings.ToLower(field.Name), err)
			}
		}
	default:
		return errUnknown
	}
	return nil
}

// isPlain reports whether no value of a type can hold a secret or name a payload.
func isPlain(t reflect.Type) bool {
	return t == reflect.TypeFor[time.Time]() || slices.Contains([]reflect.Kind{reflect.Bool, reflect.Int, reflect.Int64, reflect.Float64}, t.Kind())
}

func (r *redactor) field(owner reflect.Value, field reflect.StructField, v reflect.Value) (err error) {
	if field.Tag.Get("json") == "-" || v.IsZero() {
		return nil
	}
	if !field.IsExported() {
		return errUnknown
	}
	switch role := roleOf(owner.Type(), field); role {
	case kept:
	case dropped:
		v.SetZero()
	case tree:
		root := v.Addr().Interface().(*events.Digest)
		*root, err = r.tree(*root)
	case report:
		err = r.report(owner.Addr().Interface().(*events.DispatchFinished))
	case pathList, pathItems:
		r.dropPaths(v, role)
		err = r.value(v)
	case prose, blob, transcriptLines, receiptList, stepList, checkSummary:
		ref := v.Addr().Interface().(*events.Ref)
		*ref, err = r.payload(role, *ref)
	default:
		err = r.value(v)
	}
	return err
}

func (r *redactor) payload(role role, ref events.Ref) (events.Ref, error) {
	switch role {
	case prose:
		return r.prompt(ref)
	case blob:
		return r.blob(ref)
	case transcriptLines:
		return r.transcript(ref)
	case receiptList:
		return r.receipts(ref)
	case stepList:
		return r.steps(ref)
	case checkSummary:
		return r.summary(ref)
	}
	return ref, errUnknown
}

func (r *redactor) dropPaths(list reflect.Value, role role) {
	rest := reflect.Zero(list.Type())
	for _, item := range list.Seq2() {
		path := item
		if role == pathItems {
			path = item.FieldByName("Path")
		}
		if !r.drops(path.String()) {
			rest = reflect.Append(rest, item)
		}
	}
	list.Set(rest)
}
