package run

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/terragrunt/terragrunt/internal/run/schedule"
	"github.com/terragrunt/terragrunt/internal/tf/tfstate"
	"github.com/terragrunt/terragrunt/internal/unit/command"
)

// outputAction runs `output`. It may gather what the units print, and pass over those that lack the named output.
type outputAction struct {
	plainAction
	// wanted is the output that the run is for, if units that lack it are to be passed over.
	wanted string

	mu sync.Mutex
	// found says that some unit has the wanted output.
	found  bool
	byUnit map[string]json.RawMessage
}

func newOutputAction(r *run) action {
	a := &outputAction{plainAction: plainAction{r}, byUnit: map[string]json.RawMessage{}}
	if operands := r.command.Operands(); len(operands) == 1 && r.queue.Many && (r.IgnoreErrors || r.ByUnit) {
		a.wanted = operands[0]
	}
	return a
}

func (a *outputAction) early() (command.Options, bool) {
	return command.Options{}, !a.ByUnit && a.wanted == ""
}

func (*outputAction) ended(*schedule.Task) {}

func (a *outputAction) work(ctx context.Context, j job) (command.Result, error) {
	if a.ByUnit {
		return a.gather(ctx, j)
	}
	if a.wanted == "" || a.queue.Outline(j.Node).Skip {
		return a.plainAction.work(ctx, j)
	}
	// Only Terraform knows what is in a state that the user names.
	if !a.command.Has("state") {
		state, err := a.session.Outputs.Outputs(ctx, j.Ref, j.purpose)
		if _, has := state.Outputs[a.wanted]; err != nil || !has {
			return command.Result{}, err
		}
	}
	a.note(j, nil)
	return a.plainAction.work(ctx, j)
}

// note records that a unit has what the run is for.
func (a *outputAction) note(j job, value json.RawMessage) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.found, a.byUnit[j.Name()] = true, value
}

// gather keeps what `output -json` gives in a unit.
func (a *outputAction) gather(ctx context.Context, j job) (result command.Result, err error) {
	runner, err := a.starter.start(ctx, &j)
	if err != nil {
		return result, err
	}
	var printed bytes.Buffer
	asJSON := j.command.Without("json", "raw").With("-json").WithOperands()
	if result, err = runner.Execute(ctx, asJSON, command.Options{Capture: &printed}); err != nil || result.Ignored != nil {
		return result, err
	}
	var byName map[string]struct{ Value json.RawMessage }
	objects := tfstate.Objects(printed.Bytes())
	switch {
	case len(objects) == 0 || a.wanted != "" && json.Unmarshal(objects[len(objects)-1], &byName) != nil:
		return result, errors.New("`output -json` did not print outputs as JSON")
	case a.wanted == "":
		a.note(j, objects[len(objects)-1])
	case byName[a.wanted].Value != nil:
		a.note(j, byName[a.wanted].Value)
	}
	return result, nil
}

// finish prints what was gathered, and fails if no unit had the output that was wanted.
func (a *outputAction) finish(_ context.Context, outcome *Outcome) error {
	switch lacking := a.wanted != "" && !a.found; {
	case lacking && slices.ContainsFunc(outcome.Tasks(), func(t *schedule.Task) bool { return t.Err != nil }):
		return fmt.Errorf("none of the units that could be read has the output %q", a.wanted)
	case lacking:
		return fmt.Errorf("no unit has the output %q", a.wanted)
	case !a.ByUnit:
		return nil
	}
	encoder := json.NewEncoder(a.session.Log.Stdout())
	encoder.SetIndent("", "  ")
	return encoder.Encode(a.byUnit)
}
