package programs

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

type planCounts struct{ Add, Change, Replace, Destroy int }

type plannedResource struct{ Action, Address string }

type awaitedOutput struct{ Unit, Output string }

type plannedUnit struct {
	Path, Result, Kind string
	planCounts
	Resources []plannedResource
	WaitsFor  []awaitedOutput `json:"waits_for"`
}

// planRows prints a JSON plan summary as lines to compare. Counts of 0 are left out, and a unit's lists are sorted.
func planRows(args []string) error {
	if len(args) != 1 {
		return errors.New("usage: plan-rows FILE")
	}
	var summary struct {
		FormatVersion int `json:"format_version"`
		Units         []plannedUnit
		Totals        *planCounts
	}
	if err := decodeFile(args[0], json.Unmarshal, &summary); err != nil {
		return err
	}
	if summary.FormatVersion != 1 || summary.Totals == nil {
		return errors.New("the summary needs totals and a format_version of 1")
	}
	for _, unit := range summary.Units {
		printLines(unit.rows())
	}
	fmt.Println("totals" + summary.Totals.text())
	return nil
}

func (u plannedUnit) rows() []string {
	head := u.Path + " " + u.Result
	// The kind of a unit that made no plan is left open.
	if u.Kind != "" && u.Result != "failed" && u.Result != "skipped" {
		head += " " + u.Kind
	}
	rows := []string{head + u.text()}
	slices.SortStableFunc(u.Resources, func(a, b plannedResource) int { return cmp.Compare(a.Address, b.Address) })
	for _, resource := range u.Resources {
		rows = append(rows, "  "+resource.Action+" "+resource.Address)
	}
	slices.SortFunc(u.WaitsFor, func(a, b awaitedOutput) int {
		return cmp.Or(cmp.Compare(a.Unit, b.Unit), cmp.Compare(a.Output, b.Output))
	})
	for _, wait := range u.WaitsFor {
		rows = append(rows, "  waits for "+wait.Unit+" "+wait.Output)
	}
	return rows
}

func (c planCounts) text() string {
	var text strings.Builder
	names := []string{"add", "change", "replace", "destroy"}
	for i, count := range []int{c.Add, c.Change, c.Replace, c.Destroy} {
		if count != 0 {
			fmt.Fprintf(&text, " %s=%d", names[i], count)
		}
	}
	return text.String()
}
