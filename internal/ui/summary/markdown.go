package summary

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/terragrunt/terragrunt/internal/base/secret"
	"github.com/terragrunt/terragrunt/internal/tf/plans"
)

// commentLimit keeps the text, with its headings and the notice of what is left out, under 65,000 characters. It
// counts bytes, of which there are never fewer.
const commentLimit = 63500

const previewNote = "<sub>A preview has inputs that are known only after apply. It is planned again then, and " +
	"applied only if it stays within this plan.</sub>"

// Markdown returns the summary for a pull-request comment. Where all of it would not fit, it leaves out attributes
// first, then whole diffs, the graph, and last the ends of the table and of the lists, and says so.
func (s Summary) Markdown() []byte {
	r := s.report()
	page := &page{room: commentLimit}
	page.WriteString("## Plan summary\n\n")
	if alert := page.fit(r.alert(), "lines of the risks"); len(alert) > 0 {
		page.WriteString(strings.Join(alert, "\n") + "\n\n")
	} else if len(r.notable()) > 0 {
		page.WriteString("Nothing is destroyed or replaced.\n\n")
	}
	highlights := r.highlights()
	for _, list := range highlights {
		var lines []string
		for _, line := range list.lines {
			lines = append(lines, list.sign+" "+line)
		}
		// No list may crowd out the others, or the table.
		spare := page.room - min(page.room, commentLimit/(len(highlights)+1))
		page.room -= spare
		lines = page.fit(lines, list.items)
		page.room += spare
		if len(lines) > 0 {
			page.WriteString("### " + list.heading + "\n\n" + fenced("diff", lines))
		}
	}
	if grid := r.grid(codeSpan); len(grid) > 1 {
		page.WriteString(strings.Join(page.fit(tableLines(grid), "rows of the table"), "\n") + "\n\n")
	}
	page.WriteString(r.totals() + "\n\n")
	if slices.ContainsFunc(r.notable(), func(unit row) bool { return unit.Kind == plans.Preview }) {
		page.WriteString(previewNote + "\n\n")
	}
	if units := r.notable(); len(units) > 0 {
		if graph, ok := mermaid(units); ok && page.take(len(graph)) {
			page.WriteString(graph)
		} else {
			page.omitted = append(page.omitted, "the graph")
		}
	}
	page.writeFolds(r)
	if len(page.omitted) > 0 {
		page.WriteString("> Shortened to fit a comment. Left out: " + strings.Join(page.omitted, "; ") + ".\n")
	}
	return []byte(strings.TrimRight(page.String(), "\n") + "\n")
}

// page is a text that is written most important part first, while there is room.
type page struct {
	strings.Builder
	room    int
	omitted []string
}

func (p *page) take(size int) bool {
	if size > p.room {
		return false
	}
	p.room -= size
	return true
}

// fit returns the first lines, as many as there is room for.
func (p *page) fit(lines []string, what string) []string {
	for i, line := range lines {
		if !p.take(len(line) + 1) {
			p.omitted = append(p.omitted, fmt.Sprintf("%d %s", len(lines)-i, what))
			return lines[:i]
		}
	}
	return lines
}

// fold is a unit's diff at two levels of detail, and the one for which there is room.
type fold struct {
	brief, full, shown string
}

// writeFolds gives every unit its list of addresses before any gets its attributes. Small ones go first, so that one
// huge unit does not crowd out the others.
func (p *page) writeFolds(r report) {
	var folds []*fold
	for _, unit := range r.notable() {
		if unit.plan != nil && unit.plan.HasChanges() {
			folds = append(folds, newFold(unit, r.secrets))
		}
	}
	byBrief := func(a, b *fold) int { return len(a.brief) - len(b.brief) }
	byFull := func(a, b *fold) int { return len(a.full) - len(b.full) }
	dropped, shortened := 0, 0
	for _, f := range slices.SortedStableFunc(slices.Values(folds), byBrief) {
		if p.take(len(f.brief)) {
			f.shown = f.brief
		} else {
			dropped++
		}
	}
	for _, f := range slices.SortedStableFunc(slices.Values(folds), byFull) {
		switch {
		case f.shown == "":
		case p.take(len(f.full) - len(f.brief)):
			f.shown = f.full
		default:
			shortened++
		}
	}
	for _, f := range folds {
		p.WriteString(f.shown)
	}
	if dropped > 0 {
		p.omitted = append(p.omitted, fmt.Sprintf("the diff of %d of %d units", dropped, len(folds)))
	}
	if shortened > 0 {
		p.omitted = append(p.omitted, fmt.Sprintf("the attributes of %d of %d units", shortened, len(folds)))
	}
}

func newFold(unit row, secrets *secret.Redactor) *fold {
	var brief, full []string
	size := 0
	for _, change := range unit.plan.Changes() {
		heading := changeHeading(change, unit.causes[change.Address], secrets)
		brief = append(brief, heading)
		// A diff that is too long already will not be shown, and need not be finished.
		if size <= commentLimit {
			lines := append([]string{heading}, attributeLines(change, secrets)...)
			full = append(full, lines...)
			size += len(strings.Join(lines, "\n"))
		}
	}
	wrap := func(lines []string) string {
		return fmt.Sprintf("<details><summary>%s: %s</summary>\n\n%s</details>\n\n",
			codeTag(unit.Path), cmp.Or(briefCounts(*unit.Counts), unit.note(codeTag), "changes"), fenced("diff", lines))
	}
	return &fold{brief: wrap(brief), full: wrap(full)}
}

// briefCounts returns the counts that are not 0, the worst first.
func briefCounts(c plans.Counts) string {
	var parts []string
	note := func(count int, verb string) {
		if count > 0 {
			parts = append(parts, fmt.Sprintf("%d to %s", count, verb))
		}
	}
	note(c.Destroy, "destroy")
	note(c.Replace, "replace")
	note(c.Change, "change")
	note(c.Add, "add")
	return strings.Join(parts, ", ")
}

// tableLines writes a grid, with what is replaced or destroyed in bold.
func tableLines(grid [][]string) []string {
	for _, cells := range grid[1:] {
		for _, column := range []int{replaceColumn, destroyColumn} {
			if count := cells[column]; count != "" && count != "0" {
				cells[column] = "**" + count + "**"
			}
		}
	}
	rule := make([]string, len(grid[0]))
	for column := range rule {
		rule[column] = "---"
		if isCountColumn(column) {
			rule[column] = "--:"
		}
	}
	var lines []string
	for _, cells := range slices.Insert(grid, 1, rule) {
		lines = append(lines, "| "+strings.Join(cells, " | ")+" |")
	}
	return lines
}

// fenced makes a code block. No line can close it, as each is printable and starts with text of ours.
func fenced(language string, lines []string) string {
	return "```" + language + "\n" + strings.Join(lines, "\n") + "\n```\n\n"
}

// codeSpan shows a name in a table's cell. As code it also triggers no mention, link or emoji.
func codeSpan(name string) string {
	if name == "" || strings.ContainsAny(name, "`|") {
		return codeTag(name)
	}
	return "`" + printable(name) + "`"
}

// codeTag shows a name as code both in Markdown and in HTML.
func codeTag(name string) string { return "<code>" + entities(name, "&#%d;") + "</code>" }

// entities writes every character that could be markup in the given format, by its number.
func entities(name, format string) string {
	var text strings.Builder
	for _, r := range printable(name) {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("/-.", r) {
			text.WriteRune(r)
		} else {
			fmt.Fprintf(&text, format, r)
		}
	}
	return text.String()
}
