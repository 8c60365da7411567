package dap

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/google/go-dap"

	"github.com/autocode/autocode/cmd/autocode/internal/ui"
	"github.com/autocode/autocode/engine"
	"github.com/autocode/autocode/events"
)

// A variable is a named value, which the editor can open if it has members.
type variable struct {
	name, value string
	members     []variable
}

// maxValue bounds a prompt, or the output of a check or a command.
const maxValue = 256 << 10

// text is the value with its members below it.
func (v variable) text() string {
	lines := []string{v.value}
	for _, member := range v.members {
		lines = append(lines, member.name+": "+strings.ReplaceAll(member.text(), "\n", "\n  "))
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// fromJSON makes members of an object's keys and an array's items.
func fromJSON(name string, encoded json.RawMessage) variable {
	v := variable{name: name}
	var object map[string]json.RawMessage
	var array []json.RawMessage
	switch {
	case json.Unmarshal(encoded, &object) == nil && len(object) > 0:
		for _, key := range slices.Sorted(maps.Keys(object)) {
			v.members = append(v.members, fromJSON(key, object[key]))
		}
	case json.Unmarshal(encoded, &array) == nil && len(array) > 0:
		for n, item := range array {
			v.members = append(v.members, fromJSON(strconv.Itoa(n), item))
		}
	case json.Unmarshal(encoded, &v.value) != nil || v.value == "":
		v.value = string(encoded)
	}
	return v
}

func structured(name string, value any) variable {
	encoded, _ := json.Marshal(value) // Our own types always encode.
	return fromJSON(name, encoded)
}

// describe lists what there is to read at a point.
func (a *adapter) describe(point engine.Point) (known []variable, err error) {
	add := func(name, value string, members ...variable) {
		if value != "" {
			known = append(known, variable{name, value, members})
		}
	}
	parts, err := a.History.Parts(point)
	if err != nil {
		return nil, err
	}
	turn := a.turns[string(point.Dispatch)]
	prompt, err := a.payload(parts.Prompt, maxValue)
	if err != nil {
		return nil, err
	}
	add("position", point.String())
	add("prompt", cmp.Or(prompt, turn.Prompt))
	if call := parts.Call; call != nil {
		add("call", strings.TrimSpace(call.Tool+" "+call.Command), fromJSON("", json.RawMessage(call.Input)).members...)
		add("output", cmp.Or(ui.CallOutput(*call), "(none)"))
		if call.ExitCode != nil {
			add("exit_code", strconv.Itoa(*call.ExitCode))
		} else if call.Failed {
			add("failed", "true")
		}
	} else {
		add("call", point.Label)
	}
	data := a.History.Events()[point.Seq-1].Data
	if point.Dispatch != "" && data.Type() != events.TypeDispatchStarted {
		add("answer", turn.Answer)
		add("trouble", turn.Trouble)
	}
	for _, receipt := range parts.Receipts {
		output, err := a.payload(receipt.Output, maxValue)
		if err != nil {
			return nil, err
		}
		verdict := events.VerdictOf([]events.Result{receipt.Result})
		add(fmt.Sprint("check ", receipt.Check), fmt.Sprintf("%s (%s)", verdict, receipt.Ending()), variable{name: "output", value: output})
	}
	if decision, ok := data.(*events.DecisionMade); ok {
		add("prompt", decision.Text)
	}
	return known, nil
}

// inView returns the variables of the current step and those of the controller.
func (a *adapter) inView(ctx context.Context) (step, controller []variable, err error) {
	if refused := a.stop.Refusal; refused != nil {
		step = append(step, variable{"refusal", refused.Headline(), structured("", refused).members})
	}
	known, err := a.describe(a.stop.Point)
	if err != nil {
		return nil, nil, err
	}
	step = append(step, known...)
	changes, err := a.changes(ctx)
	files := variable{name: "changed", value: ui.Plural(len(changes), "file")}
	for _, change := range changes {
		files.members = append(files.members, variable{name: change.Path, value: ui.ChangeKind(change)})
	}
	if step = append(step, files); a.stop.Tool == 0 {
		step = append(step, fromJSON("event", a.History.Events()[a.stop.Seq-1].Line))
	}
	controller = structured("", a.Debugger.State()).members
	controller = append(controller, variable{name: "request", value: a.Debugger.Request().String()})
	return step, controller, err
}

// remember returns the reference by which the editor asks for some variables, or 0 if there are none.
func (a *adapter) remember(variables []variable) int {
	if len(variables) == 0 {
		return 0
	}
	a.scopes = append(a.scopes, variables)
	return len(a.scopes)
}

func (a *adapter) listScopes(ctx context.Context, _ dap.ScopesArguments) (any, error) {
	step, controller, err := a.inView(ctx)
	return dap.ScopesResponseBody{Scopes: []dap.Scope{
		{Name: "Step", PresentationHint: "locals", VariablesReference: a.remember(step)},
		{Name: "Controller", VariablesReference: a.remember(controller)},
	}}, err
}

func (a *adapter) listVariables(_ context.Context, wanted dap.VariablesArguments) (any, error) {
	if wanted.VariablesReference < 1 || wanted.VariablesReference > len(a.scopes) {
		return nil, fmt.Errorf("there are no variables with the reference %d at this step", wanted.VariablesReference)
	}
	listed := []dap.Variable{}
	for _, v := range a.scopes[wanted.VariablesReference-1] {
		listed = append(listed, dap.Variable{Name: oneLine(v.name), Value: printable(v.value), VariablesReference: a.remember(v.opened())})
	}
	return dap.VariablesResponseBody{Variables: listed}, nil
}

// opened returns the members, or else the lines of a long text, since an editor shows a value on one line.
func (v variable) opened() []variable {
	members, text := v.members, strings.TrimRight(v.value, "\n")
	if len(members) == 0 && strings.Contains(text, "\n") {
		for n, line := range strings.Split(text, "\n") {
			members = append(members, variable{name: strconv.Itoa(n + 1), value: line})
		}
	}
	return members
}

// evaluate runs only what a person typed in the console. An editor also sends watches and whatever the mouse rests on.
func (a *adapter) evaluate(ctx context.Context, asked dap.EvaluateArguments) (any, error) {
	if asked.Context == "repl" {
		output := ui.FirstBytes{Limit: maxValue}
		status, err := a.Debugger.Run(ctx, asked.Expression, &output)
		result := printable(output.String())
		if output.Dropped > 0 {
			result += fmt.Sprintf("\n(%d more bytes left out)", output.Dropped)
		}
		if status != 0 {
			result = strings.TrimPrefix(fmt.Sprintf("%s\nexit %d", result, status), "\n")
		}
		return dap.EvaluateResponseBody{Result: result}, cmp.Or(ctx.Err(), err)
	}
	step, controller, err := a.inView(ctx)
	for _, v := range slices.Concat(step, controller) {
		if v.name == strings.TrimSpace(asked.Expression) {
			return dap.EvaluateResponseBody{Result: printable(v.value), VariablesReference: a.remember(v.opened())}, nil
		}
	}
	return nil, cmp.Or(err, fmt.Errorf("there is no variable %q at this step; commands run only in the console", asked.Expression))
}
