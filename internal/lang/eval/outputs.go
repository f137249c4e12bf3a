package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/terragrunt/terragrunt/internal/base/schema"
	"github.com/terragrunt/terragrunt/util"
)

// settle gives the dependencies their outputs. Those that have to be read are read side by side.
func settle(dependencies []*dependency) error {
	answers, failures := make([]Outputs, len(dependencies)), make([]error, len(dependencies))
	var reads sync.WaitGroup
	for i, d := range dependencies {
		d.settled = true
		switch request := d.group.private(); {
		case !d.hasOutputs():
		case d.isUndecided():
			answers[i].Pending = true
		case request.Outputs == MockOutputs:
		case i == len(dependencies)-1:
			// This goroutine would only wait, and a new one would have to grow its stack.
			answers[i], failures[i] = request.Host.Outputs(d.Name, d.path)
		default:
			reads.Go(func() { answers[i], failures[i] = request.Host.Outputs(d.Name, d.path) })
		}
	}
	reads.Wait()
	for i, d := range dependencies {
		if err := d.accept(answers[i], failures[i]); err != nil {
			return err
		}
	}
	return nil
}

// settleUsedBy obtains the outputs that an expression can reach and that Resolve has passed over.
func (f *frame) settleUsedBy(expr *expression) {
	hidden := map[string]bool{}
	for group := f.group; group != nil; group = group.readingFile() {
		var used []*dependency
		for label, d := range group.dependencies {
			if !d.settled && !hidden[label] && f.reachesOutputs(expr, label) {
				used = append(used, d)
			}
			hidden[label] = true
		}
		slices.SortFunc(used, func(a, b *dependency) int { return cmp.Compare(a.Name, b.Name) })
		// The failure goes straight to the file that has the block, where no try around the read can drop it.
		group.failure = cmp.Or(group.failure, settle(used))
	}
}

// accept makes the dependency's outputs of what reading them gave, of the mocks and of the policy.
func (d *dependency) accept(actual Outputs, failure error) error {
	f, request := d.group, d.group.private()
	showing, applied := request.Outputs == FetchOutputsIfAny, len(actual.Values) > 0
	if actual.IsNull != nil {
		actual.IsNull = askingOnce(actual.IsNull)
	}
	if failure == nil && !applied {
		applied, failure = actual.hasOnlyNulls(f.namedOutputs(d.Name), d.MockOutputs)
	}
	lack := "has no outputs yet"
	if failure != nil {
		if !showing || errors.Is(failure, context.Canceled) {
			return fmt.Errorf("reading the outputs of dependency %s (%s): %w", Quoted(d.Name), d.path, failure)
		}
		actual, applied, lack = Outputs{}, false, fmt.Sprintf("cannot be read (%v)", failure)
	}
	// An apply or a destroy that fails half-way leaves resources and no outputs.
	onlyResources := !applied && actual.Applied
	applied = applied || onlyResources
	if err := d.checkMocks(); err != nil {
		return err
	}

	command := request.UserCommand
	if actual.Planned {
		// Planned outputs stand for the moment of apply, so they take the mocks that it will.
		command = "apply"
	}
	allowed := showing || !d.IsEnabled() ||
		len(d.MockOutputsAllowedCommands) == 0 || slices.Contains(d.MockOutputsAllowedCommands, command)
	outputs, mocked, err := withMocks(d.Dependency, actual, applied, allowed)
	switch at := f.declaration("dependency", d.Name); {
	case err != nil:
		f.fail(at, "Invalid mocks", "%s.", capitalised(err.Error()))
		return f.Err()
	case !d.hasOutputs():
	case request.Outputs == MockOutputs:
		if outputs.IsNull() {
			outputs = cty.DynamicVal
		}
		for _, name := range f.namedOutputs(d.Name) {
			// What the mocks lack may well exist, so a try around it must not fall back.
			outputs, _ = addMissing(outputs, cty.ObjectVal(map[string]cty.Value{name: cty.DynamicVal}), 1)
		}
	case outputs.IsNull() && showing:
		f.loader.settings.Warn("%s: dependency %s %s; values that need its outputs are left empty",
			f.request.Path, Quoted(d.Name), lack)
		outputs = cty.DynamicVal
	case outputs.IsNull() || onlyResources && !mocked && !showing && !actual.Pending && !actual.Planned:
		return &NoOutputsError{
			Name: d.Name, Path: d.path, Command: command, At: at,
			HasMocks: !d.MockOutputs.IsNull(), HasResources: onlyResources,
		}
	case mocked && !applied:
		if !f.request.Quiet {
			f.loader.settings.Warn("%s: dependency %s %s; using its mock_outputs", f.request.Path, Quoted(d.Name), lack)
		}
	}

	if actual.Stack && d.hasOutputs() && !showing && request.Outputs != MockOutputs {
		if err := d.checkMembers(outputs, actual, nil); err != nil {
			return err
		}
	}
	if mocked && len(actual.Values) > 0 && !actual.Stack {
		mocked = d.mayUseMerged(outputs, actual)
	}
	name := d.Name
	if f.Evaluation != f.origin {
		name = util.Rel(f.origin.dir, f.request.Path) + ":" + name
	}
	f.origin.noteOutputs(d.Name, outputs, actual)
	f.origin.resolved = append(f.origin.resolved, Resolved{name, d.path, outputs, mocked})
	d.attributes["outputs"] = outputs
	if outputs.IsNull() {
		delete(d.attributes, "outputs")
	}
	return nil
}

// checkMembers refuses a stack with a unit that has resources and no outputs, if the files name one of its outputs.
// The path of labels leads to the values, which have the mocks in them.
func (d *dependency) checkMembers(values cty.Value, of Outputs, path []string) error {
	if !schema.IsMapping(values) || of.Pending || of.Planned {
		return nil
	}
	if of.Stack {
		members := values.AsValueMap()
		for _, label := range slices.Sorted(maps.Keys(members)) {
			if err := d.checkMembers(members[label], of.Members[label], append(slices.Clip(path), label)); err != nil {
				return err
			}
		}
		return nil
	}
	if values.LengthInt() > 0 || !of.Applied {
		return nil
	}
	named := d.group.namedOutputs(d.Name, path...)
	if isApplied, err := of.hasOnlyNulls(named, cty.NilVal); named == nil || isApplied || err != nil {
		return err
	}
	return &NoOutputsError{
		Name: d.Name, Path: d.path + ", unit " + strings.Join(path, "."), At: d.group.declaration("dependency", d.Name),
		HasResources: true,
	}
}

// mayUseMerged reports whether the configuration can reach one of the mocks that have been merged into the outputs.
func (d *dependency) mayUseMerged(outputs cty.Value, actual Outputs) bool {
	e := d.group.Evaluation
	if e != d.group.origin || e.ReadsOutsideLocals() {
		return true
	}
	for key, value := range outputs.AsValueMap() {
		if own, exists := actual.Values[key]; (!exists || !own.RawEquals(value)) && e.UsesOutput(d.Name, []string{key}) {
			return true
		}
	}
	return false
}

// hasOnlyNulls reports whether a unit without outputs has been applied all the same. That is so if an output that the
// configuration names, or mocks, is proven to be null.
func (o Outputs) hasOnlyNulls(named []string, mocks cty.Value) (bool, error) {
	if o.IsNull == nil || o.Pending || o.IsOff {
		return o.IsOff, nil
	}
	if schema.IsMapping(mocks) {
		named = append(slices.Clip(named), slices.Sorted(maps.Keys(mocks.AsValueMap()))...)
	}
	for _, name := range named {
		if isNull, err := o.IsNull(name); isNull || err != nil {
			return isNull, err
		}
	}
	return false, nil
}

func askingOnce(isNull func(string) (bool, error)) func(string) (bool, error) {
	var answers util.Memo[string, bool]
	return func(name string) (bool, error) {
		return answers.Do(name, func() (bool, error) { return isNull(name) })
	}
}
