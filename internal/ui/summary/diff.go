package summary

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/terragrunt/terragrunt/internal/base/schema"
	"github.com/terragrunt/terragrunt/internal/base/secret"
	"github.com/terragrunt/terragrunt/internal/tf/plans"
)

// maxValueLength is the number of characters after which a value, or a line of one, is cut.
const maxValueLength = 300

const unknownText = "(known after apply)"

// changeHeading returns the first line of a change's diff. Its sign decides the line's colour.
func changeHeading(change plans.Change, cause string, secrets *secret.Redactor) string {
	sign := "!"
	switch change.Action {
	case plans.Create:
		sign = "+"
	case plans.Delete:
		sign = "-"
	case plans.Read:
		sign = "#"
	}
	heading := fmt.Sprintf("%s %s %s", sign, change.Action, plans.ShowAddress(change.Address, secrets))
	if change.MovedFrom != "" {
		heading += " (from " + plans.ShowAddress(change.MovedFrom, secrets) + ")"
	}
	if change.Action == plans.Read {
		heading += " (during the apply)"
	} else if change.Action == plans.Replace && cause != "" {
		heading += ": " + cause
	}
	return printable(heading)
}

// attributeLines lists the leaves that a change adds, removes or alters: first those that force a replacement, and last
// those that a new object only comes to have.
func attributeLines(change plans.Change, secrets *secret.Redactor) []string {
	if change.Action == plans.Delete || change.Action == plans.Forget {
		return nil
	}
	var forcing, known, unknown []string
	for _, lines := range differencesOf(change, secrets) {
		line := lines[0]
		switch {
		case forces(change, line):
			forcing = append(append(forcing, line+"  # forces replacement"), lines[1:]...)
		case change.Action == plans.Read && strings.HasSuffix(line, unknownText) && !strings.ContainsAny(line, ".["):
			// Most of these are the results, and not the arguments.
		case change.Action == plans.Replace && dropsBlank(line):
			// Providers store an unset attribute as an empty one, so nothing is lost.
		case change.Action != plans.Update && strings.HasSuffix(line, unknownText):
			unknown = append(unknown, lines...)
		default:
			known = append(known, lines...)
		}
	}
	return slices.Concat(forcing, known, unknown)
}

// dropsBlank reports whether the first line of a difference removes an empty text or collection.
func dropsBlank(line string) bool {
	return line[0] == '-' && slices.ContainsFunc([]string{`""`, "[]", "{}"}, func(blank string) bool {
		return strings.HasSuffix(line, " = "+blank)
	})
}

// soleForcing returns the difference that forces a replacement, if there is just one and it takes one line, or "".
func soleForcing(change plans.Change, secrets *secret.Redactor) string {
	found := slices.DeleteFunc(differencesOf(change, secrets), func(lines []string) bool {
		return !forces(change, lines[0])
	})
	if len(found) != 1 || len(found[0]) != 1 || found[0][0][0] != '!' {
		return ""
	}
	return withoutSign(found[0][0])
}

// forces reports whether the first line of a difference names an attribute that forces a replacement.
func forces(change plans.Change, line string) bool {
	return slices.ContainsFunc(change.Forcing, func(name string) bool {
		rest, ok := strings.CutPrefix(withoutSign(line), name)
		return ok && strings.IndexAny(rest, " .[,") == 0
	})
}

func withoutSign(line string) string { return strings.TrimLeft(line[1:], " ") }

// differencesOf returns the lines for each leaf that differs. Only a text of several lines has more than one.
func differencesOf(change plans.Change, secrets *secret.Redactor) [][]string {
	d := differ{secrets: secrets}
	path := ""
	if change.IsOutput {
		path = "value"
	}
	d.compare(path, change.Before, change.After)
	return d.leaves
}

// differ collects the lines of a diff, by leaf. A value that is absent is null or cty.NilVal.
type differ struct {
	secrets *secret.Redactor
	leaves  [][]string
}

func (d *differ) compare(path string, before, after cty.Value) {
	if plans.Digest(before) == plans.Digest(after) {
		return
	}
	// A value that is sensitive on one side only is likely as secret on the other.
	if before.IsMarked() || after.IsMarked() {
		d.leaf(path, before, after, func(cty.Value) string { return secret.Sensitive })
		return
	}
	// Two spellings of the same JSON are left to be compared as text.
	if b, a := d.embedded(before), d.embedded(after); plans.Digest(b) != plans.Digest(a) && d.descend(path, b, a) {
		return
	}
	if (d.isMultiline(before) || d.isMultiline(after)) && d.compareLines(path, before, after) {
		return
	}
	// A whole resource has no path, and its heading says enough.
	if path != "" {
		d.leaf(path, before, after, d.show)
	}
}

// embedded returns what a string holds as JSON, unless the whole string is a secret, and otherwise the value itself.
func (d *differ) embedded(value cty.Value) cty.Value {
	text := schema.Text(value)
	if inner, ok := plans.DecodeJSON(text); ok && d.secrets.Value(text) != secret.Sensitive {
		return inner
	}
	return value
}

// descend compares two objects by key, or two arrays by index, and reports whether that showed a difference.
func (d *differ) descend(path string, before, after cty.Value) bool {
	both := func(is func(cty.Type) bool) bool {
		return (before.IsNull() || is(before.Type())) && (after.IsNull() || is(after.Type()))
	}
	shown := len(d.leaves)
	switch {
	case both(cty.Type.IsObjectType):
		b, a := attributesOf(before), attributesOf(after)
		keys := slices.AppendSeq(slices.Collect(maps.Keys(b)), maps.Keys(a))
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			d.compare(plans.JoinPath(path, d.secrets.Value(key)), hidingCredential(b, key), hidingCredential(a, key))
		}
	case both(cty.Type.IsTupleType):
		b, a, skipped := trimCommon(elementsOf(before), elementsOf(after), func(x, y cty.Value) bool {
			return plans.Digest(x) == plans.Digest(y)
		})
		for i := range max(len(b), len(a)) {
			d.compare(fmt.Sprintf("%s[%d]", path, skipped+i), elementAt(b, i), elementAt(a, i))
		}
	}
	return len(d.leaves) > shown
}

// hidingCredential returns an object's attribute, marked if its name says that it is a password or a token. In a pair
// of a name and a value, as among a container's variables, that name counts.
func hidingCredential(object map[string]cty.Value, key string) cty.Value {
	name, value := key, object[key]
	if key == "value" && !object["name"].IsMarked() {
		name = schema.Text(object["name"])
	}
	if !value.IsMarked() && secret.IsCredential(name, schema.Text(value)) {
		return value.Mark(secret.Sensitive)
	}
	return value
}

// compareLines shows the stretch of lines in which two texts differ, and reports whether there was one to show.
func (d *differ) compareLines(path string, before, after cty.Value) bool {
	var sides [2][]string
	for i, value := range []cty.Value{before, after} {
		if value.IsNull() {
			continue
		}
		if !value.IsKnown() || value.Type() != cty.String {
			return false
		}
		// Secrets are hidden first, since one can span lines.
		sides[i] = strings.Split(d.secrets.Value(value.AsString()), "\n")
	}
	removed, added, skipped := trimCommon(sides[0], sides[1], func(x, y string) bool { return x == y })
	if len(removed)+len(added) == 0 {
		return false
	}
	lines := []string{signed("!", fmt.Sprintf("%s, from line %d:", path, skipped+1))}
	for _, line := range removed {
		lines = append(lines, signed("-", "  "+shorten(line)))
	}
	for _, line := range added {
		lines = append(lines, signed("+", "  "+shorten(line)))
	}
	d.leaves = append(d.leaves, lines)
	return true
}

func (d *differ) leaf(path string, before, after cty.Value, show func(cty.Value) string) {
	switch {
	case before.IsNull():
		d.add("+", path+" = "+show(after))
	case after.IsNull():
		d.add("-", path+" = "+show(before))
	default:
		d.add("!", path+" = "+show(before)+" -> "+show(after))
	}
}

func (d *differ) add(sign, text string) { d.leaves = append(d.leaves, []string{signed(sign, text)}) }

func signed(sign, text string) string { return sign + "     " + printable(text) }

// show writes a value on one line. Of an object or array it gives no content, which may be sensitive.
func (d *differ) show(value cty.Value) string {
	switch {
	case !value.IsKnown():
		return unknownText
	case value.Type().IsPrimitiveType():
		text := d.secrets.Value(schema.PrimitiveText(value))
		if value.Type() == cty.String && text != secret.Sensitive {
			return strconv.Quote(shorten(text))
		}
		return shorten(text)
	}
	content := "…"
	if value.LengthInt() == 0 {
		content = ""
	}
	if value.Type().IsObjectType() {
		return "{" + content + "}"
	}
	return "[" + content + "]"
}

func shorten(text string) string {
	if characters := []rune(text); len(characters) > maxValueLength {
		return string(characters[:maxValueLength]) + "…"
	}
	return text
}

// trimCommon cuts off the items that both lists start or end with, and returns how many it cut from the start.
func trimCommon[T any](a, b []T, equal func(T, T) bool) (restA, restB []T, skipped int) {
	for len(a) > 0 && len(b) > 0 && equal(a[0], b[0]) {
		a, b, skipped = a[1:], b[1:], skipped+1
	}
	for len(a) > 0 && len(b) > 0 && equal(a[len(a)-1], b[len(b)-1]) {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return a, b, skipped
}

func (d *differ) isMultiline(value cty.Value) bool {
	return strings.Contains(strings.TrimSpace(d.secrets.Value(schema.Text(value))), "\n")
}

func attributesOf(object cty.Value) map[string]cty.Value {
	if object.IsNull() {
		return nil
	}
	return object.AsValueMap()
}

func elementsOf(array cty.Value) []cty.Value {
	if array.IsNull() {
		return nil
	}
	return array.AsValueSlice()
}

func elementAt(elements []cty.Value, index int) cty.Value {
	if index < len(elements) {
		return elements[index]
	}
	return cty.NilVal
}
