// Package tfdiag reads the errors that Terraform prints, as text or under -json.
package tfdiag

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/terragrunt/terragrunt/internal/base/ansi"
)

// Error is one error of Terraform's. It leaves out the code and the values that Terraform quotes.
type Error struct {
	Summary, Detail string
	// Address is the resource that Terraform was working on, or "".
	Address string
	// File starts at Terraform's folder. It is "" for an error that has no place.
	File string
	Line int
}

func pattern(text string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(text) })
}

var (
	heading    = pattern(`(?m)^ ?(?:Error|Warning): `)
	quotation  = pattern(`(?m)^ {2,}.*$`)
	subject    = pattern(`(?m)^ {2,}with (.+),\r?$`)
	place      = pattern(`(?m)^ {2,}on (.+?) line (\d+)[,:]`)
	dataSource = pattern(`^(?:module\.[^.\[]+(?:\[(?:\d+|"(?:[^"\\]|\\.)*")\])?\.)*data\.`)
)

// Errors returns the errors in what a command has printed, coloured or not, in their order.
func Errors(stderr, stdout string) []Error {
	text := strings.NewReplacer("│", "", "╷", "", "╵", "").Replace(ansi.Strip(stderr))
	messages := heading().Split(text, -1)
	var found []Error
	for i, title := range heading().FindAllString(text, -1) {
		if strings.Contains(title, "Error") {
			found = append(found, parseText(messages[i+1]))
		}
	}
	for line := range strings.Lines(stdout) {
		if one, ok := parseJSON(line); ok {
			found = append(found, one)
		}
	}
	return found
}

func parseText(message string) Error {
	summary, rest, _ := strings.Cut(message, "\n")
	if strings.HasSuffix(oneLine(summary), ":") {
		// The cause is on the next line, indented as a quotation is. A real quotation follows an empty line.
		cause, more, _ := strings.Cut(rest, "\n")
		summary, rest = summary+" "+cause, more
	}
	e := Error{Summary: oneLine(summary), Detail: oneLine(quotation().ReplaceAllString(rest, ""))}
	if match := subject().FindStringSubmatch(rest); match != nil {
		e.Address = match[1]
	} else {
		e.Address = lookupIn(e.Summary)
	}
	if match := place().FindStringSubmatch(rest); match != nil {
		e.File = match[1]
		e.Line, _ = strconv.Atoi(match[2]) // The pattern takes only digits.
	}
	return e
}

func parseJSON(line string) (Error, bool) {
	var message struct {
		Diagnostic struct {
			Severity, Summary, Detail, Address string
			Range                              struct {
				Filename string
				Start    struct{ Line int }
			}
		}
	}
	if json.Unmarshal([]byte(line), &message) != nil || message.Diagnostic.Severity != "error" {
		return Error{}, false
	}
	d := message.Diagnostic
	address := cmp.Or(d.Address, lookupIn(d.Summary))
	return Error{oneLine(d.Summary), oneLine(d.Detail), address, d.Range.Filename, d.Range.Start.Line}, true
}

// lookupIn returns the data source that a summary starts with, as OpenTofu's does for terraform_remote_state, or "".
func lookupIn(summary string) string {
	if address, _, found := strings.Cut(summary, ": "); found && dataSource().MatchString(address) {
		return address
	}
	return ""
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// IsOfLookup reports whether the error came from reading a data source, as opposed to a fault in its code.
func (e Error) IsOfLookup() bool { return dataSource().MatchString(e.Address) }

// String returns the error on one line.
func (e Error) String() string {
	text := e.Summary
	if e.File != "" {
		text += fmt.Sprintf(" (%s:%d)", e.File, e.Line)
	}
	if e.Detail != "" {
		text += ": " + e.Detail
	}
	return text
}
