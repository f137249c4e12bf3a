package plans

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"
	"github.com/zclconf/go-cty/cty"

	"github.com/terragrunt/terragrunt/internal/base/schema"
)

// Action is what a plan does to a resource or an output.
type Action string

// A resource that is imported or moved and also changed has the action of the change.
const (
	Create  Action = "create"
	Update  Action = "update"
	Replace Action = "replace"
	Delete  Action = "delete"
	Import  Action = "import"
	Move    Action = "move"
	Forget  Action = "forget"
	// Invoke runs an action block, such as a command or a function of a provider.
	Invoke Action = "invoke"
	// Read is only in Changes, for a data source that is read during the apply.
	Read Action = "read"

	noOp Action = "no-op"
)

// Resource is one resource instance that a plan acts on, or one action that it invokes.
type Resource struct {
	Address string `json:"address"`
	Action  Action `json:"action"`
}

// Counts tallies resources. A replacement counts under Replace alone; the other actions under nothing.
type Counts struct {
	Add     int `json:"add"`
	Change  int `json:"change"`
	Replace int `json:"replace"`
	Destroy int `json:"destroy"`
}

// Change is a changed resource or output, or an invocation, with its values. These are made of objects, tuples and
// primitives, as the plan's JSON has no types; what Terraform holds sensitive carries a cty mark.
type Change struct {
	// Address is the resource's address, or "output.NAME".
	Address  string
	IsOutput bool
	Action   Action
	// MovedFrom is the former address of a resource that moves.
	MovedFrom string
	// Forcing names the attributes that force a replacement.
	Forcing       []string
	Before, After cty.Value
}

// resourceChange is a managed resource's entry in the plan, possibly a no-op.
type resourceChange struct {
	*tfjson.ResourceChange
	action Action
}

func managedChanges(entries []*tfjson.ResourceChange) ([]resourceChange, error) {
	var changes []resourceChange
	for _, entry := range entries {
		if entry == nil || entry.Change == nil {
			return nil, errors.New("the plan lists a resource without its change")
		}
		if !isManaged(entry.Mode) {
			continue
		}
		change := resourceChange{entry, actionOf(entry.Change.Actions)}
		switch {
		case change.action == "":
			return nil, fmt.Errorf("the plan has an unsupported action for %s.%s; upgrade terragrunt", entry.Type, entry.Name)
		case change.action == noOp && entry.Change.Importing != nil:
			change.action = Import
		case change.action == noOp && change.movedFrom() != "":
			change.action = Move
		}
		changes = append(changes, change)
	}
	return changes, nil
}

// actionOf names Terraform's list of steps, or returns "" for one that is not known.
func actionOf(actions tfjson.Actions) Action {
	switch name := steps(actions); name {
	case "no-op", "create", "update", "delete", "forget":
		return Action(name)
	case "delete then create", "create then delete", "forget then create", "create then forget":
		return Replace
	}
	return ""
}

func steps(actions tfjson.Actions) string {
	names := make([]string, len(actions))
	for i, action := range actions {
		names[i] = string(action)
	}
	return strings.Join(names, " then ")
}

func (c resourceChange) movedFrom() string {
	if c.PreviousAddress == c.Address {
		return ""
	}
	return c.PreviousAddress
}

// Resources lists what the plan acts on, in Terraform's order, without no-ops and reads, and then what it invokes. An
// address can hold a secret as a key: see ShowAddress.
func (p *Plan) Resources() []Resource {
	var resources []Resource
	for _, change := range p.changes {
		if change.action != noOp {
			resources = append(resources, Resource{change.Address, change.action})
		}
	}
	for _, invocation := range p.raw.ActionInvocations {
		resources = append(resources, Resource{invocation.Address, Invoke})
	}
	return resources
}

// Counts tallies Resources.
func (p *Plan) Counts() Counts {
	tally := map[Action]int{}
	for _, change := range p.changes {
		tally[change.action]++
	}
	return Counts{Add: tally[Create], Change: tally[Update], Replace: tally[Replace], Destroy: tally[Delete]}
}

// Destroys reports whether the plan deletes or replaces a resource.
func (p *Plan) Destroys() bool {
	counts := p.Counts()
	return counts.Destroy+counts.Replace > 0
}

// SwitchesOff reports whether the plan deletes all instances of a resource for the sake of a count or a for_each, as a
// variable may decide, and not because its block has gone.
func (p *Plan) SwitchesOff() bool {
	stays := map[string]bool{}
	for _, c := range p.changes {
		block := withoutKeys(c.Address)
		stays[block] = stays[block] || c.action != Delete || c.ActionReason == "delete_because_no_resource_config"
	}
	return slices.Contains(slices.Collect(maps.Values(stays)), false)
}

// withoutKeys returns the address of the block that an instance belongs to.
func withoutKeys(address string) string { return anyKey().ReplaceAllString(address, "") }

// Changes lists the changed resources, the data sources that wait for the apply, the invocations and the changed
// outputs, with their values.
func (p *Plan) Changes() []Change {
	var changes []Change
	for _, c := range p.changes {
		if c.action != noOp {
			changes = append(changes, Change{
				Address: c.Address, Action: c.action, MovedFrom: c.movedFrom(), Forcing: forcing(c.Change),
				Before: before(c.Change), After: after(c.Change),
			})
		}
	}
	for _, c := range p.raw.ResourceChanges {
		if !isManaged(c.Mode) && c.Change.Actions.Read() {
			changes = append(changes, Change{Address: c.Address, Action: Read, Before: schema.Null(), After: after(c.Change)})
		}
	}
	for _, invocation := range p.raw.ActionInvocations {
		changes = append(changes, Change{
			Address: invocation.Address, Action: Invoke, Before: schema.Null(), After: invocationConfig(invocation),
		})
	}
	for _, name := range p.ChangedOutputs() {
		c := p.raw.OutputChanges[name]
		changes = append(changes, Change{
			Address: outputAddress(name), IsOutput: true, Action: actionOf(c.Actions), Before: before(c), After: after(c),
		})
	}
	if p.marksTooLittle() {
		for i, c := range changes {
			changes[i].Before, changes[i].After = c.markAll(c.Before), c.markAll(c.After)
		}
	}
	return changes
}

// marksTooLittle reports a plan of Terraform before 1.0, which began to flag sensitive values in 0.15, and those of
// providers only later.
func (p *Plan) marksTooLittle() bool { return strings.HasPrefix(p.raw.TerraformVersion, "0.") }

// markAll makes one side of a change sensitive: an output as a whole, and a resource attribute by attribute.
func (c Change) markAll(value cty.Value) cty.Value {
	switch {
	case value.IsNull() || value.IsMarked():
		return value
	case c.IsOutput || !schema.IsMapping(value):
		return value.Mark(sensitiveMark{})
	}
	attributes := value.AsValueMap()
	for name, attribute := range attributes {
		if attribute.IsKnown() {
			attributes[name] = attribute.Mark(sensitiveMark{})
		}
	}
	return cty.ObjectVal(attributes)
}

func outputAddress(name string) string { return "output." + name }
