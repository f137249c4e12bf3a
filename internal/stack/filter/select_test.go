package filter_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/terragrunt/terragrunt/internal/stack/filter"
	"github.com/terragrunt/terragrunt/util"
)

// world is a repository whose working folder is live, and a checkout of it in which live/dev/db has changed.
type world struct {
	live, checkout           string
	local                    []filter.Component
	dependencies, dependents map[filter.Component][]filter.Component
	evaluated                []string
}

func newWorld(t testing.TB) *world {
	w := &world{
		live:         filepath.Join(t.TempDir(), "live"),
		checkout:     t.TempDir(),
		dependencies: map[filter.Component][]filter.Component{},
		dependents:   map[filter.Component][]filter.Component{},
	}
	for _, root := range []string{filepath.Dir(w.live), w.checkout} {
		require.NoError(t, os.Mkdir(filepath.Join(root, ".git"), 0o755))
	}
	for _, path := range strings.Fields(". 1 dev/api dev/db dev/jobs/db prod/api prod/edge vpc web") {
		w.local = append(w.local, w.at(path))
	}
	for _, edge := range []string{"web dev/api", "dev/api dev/db", "dev/db vpc", "prod/api vpc", "vpc ../dns", "1 web"} {
		from, to, _ := strings.Cut(edge, " ")
		w.link(w.at(from), w.at(to))
	}
	w.link(w.checkedOut("live/dev/api"), w.checkedOut("live/dev/db"))
	return w
}

func (w *world) at(path string) filter.Component {
	return filter.Component{
		Dir: util.Abs(w.live, path), Base: w.live, Stack: path == "prod/edge", External: strings.HasPrefix(path, ".."),
	}
}

func (w *world) checkedOut(path string) filter.Component {
	return filter.Component{Dir: util.Abs(w.checkout, path), Base: w.checkout}
}

func (w *world) link(from, to filter.Component) {
	w.dependencies[from] = append(w.dependencies[from], to)
	w.dependents[to] = append(w.dependents[to], from)
}

func (w *world) evaluate(c filter.Component) string {
	w.evaluated = append(w.evaluated, util.Rel(c.Base, c.Dir))
	return util.Rel(c.Base, c.Dir)
}

func (w *world) Local() []filter.Component { return w.local }

func (w *world) Dependencies(c filter.Component) []filter.Component {
	w.evaluate(c)
	return w.dependencies[c]
}

func (w *world) Dependents(c filter.Component, _ string) []filter.Component {
	w.evaluate(c)
	return w.dependents[c]
}

func (w *world) IsInside(c filter.Component, boundary string) bool {
	return util.Within(util.Abs(w.live, boundary), c.Dir)
}

func (w *world) Reads(c filter.Component) []string {
	if w.evaluate(c) == "dev/db" {
		return []string{util.Abs(w.live, "root.hcl"), util.Abs(w.live, "conf/env=dev.hcl")}
	}
	return nil
}

func (w *world) Source(c filter.Component) string {
	sources := map[string]string{"vpc": "git::https://example.invalid/acme/net.git//vpc?ref=v1", "web": "../modules//web"}
	return sources[w.evaluate(c)]
}

func (w *world) Changed(r filter.Range) ([]filter.Component, error) {
	if r.From != "main" {
		return nil, fmt.Errorf("no ref %s", r.From)
	}
	return []filter.Component{w.checkedOut("live/dev/db"), w.checkedOut("other")}, nil
}

// choose returns the selected paths, each from its base, sorted.
func (w *world) choose(t *testing.T, set filter.Set) string {
	t.Helper()
	selected, err := set.Select(w)
	require.NoError(t, err)
	var paths []string
	for _, c := range selected {
		paths = append(paths, util.Rel(c.Base, c.Dir))
	}
	slices.Sort(paths)
	return strings.Join(paths, " ")
}

// parse reads queries that are separated by semicolons.
func parse(t *testing.T, queries string) filter.Set {
	t.Helper()
	var set filter.Set
	for text := range strings.SplitSeq(queries, ";") {
		query, err := filter.Parse(text, "")
		require.NoError(t, err)
		set = append(set, query)
	}
	return set
}

func TestSelect(t *testing.T) {
	w := newWorld(t)
	for queries, want := range map[string]string{
		"db":                                  "dev/db dev/jobs/db",
		"name=?pi":                            "dev/api prod/api",
		".":                                   ".",
		"./dev":                               "",
		"{db}":                                "",
		"prod/api/":                           "prod/api",
		"../live/vpc":                         "vpc",
		"./dev/*":                             "dev/api dev/db",
		"./dev/**":                            "dev/api dev/db dev/jobs/db",
		"{./[vw]*}":                           "vpc web",
		"{" + w.live + "/prod/e*}":            "prod/edge",
		"{" + w.live + "/vpc}":                "vpc",
		"type=stack":                          "prod/edge",
		"external=true":                       "",
		"{./**}... | external=true":           "../dns",
		"reading=./root.hcl":                  "dev/db",
		"reading=conf/*.hcl":                  "dev/db",
		"reading=env*":                        "",
		"...reading=root.hcl":                 "1 dev/api dev/db web",
		"source=**":                           "vpc web",
		"source=*acme*":                       "",
		"source=**ref?v1":                     "vpc",
		"source=../modules//web":              "web",
		"web...":                              "../dns dev/api dev/db vpc web",
		"web...0":                             "../dns dev/api dev/db vpc web",
		"^web ... 2":                          "dev/api dev/db",
		"^web":                                "",
		"1...^./dev/db...1":                   "dev/api vpc",
		"..../dev/api...":                     "../dns 1 dev/api dev/db vpc web",
		"^./dev/*...1":                        "dev/db vpc",
		"1...":                                "../dns 1 dev/api dev/db vpc web",
		"1...1":                               "1",
		"!...vpc":                             ". dev/jobs/db prod/edge",
		"!!web":                               "web",
		"web...; !db":                         "../dns dev/api vpc web",
		"web; prod/api; !...db":               "prod/api",
		"./prod/* | api...1":                  "prod/api vpc",
		"web... | type=unit | !external=true": "dev/api dev/db vpc web",
		"!./dev/** | api":                     "prod/api",
		"api | !./dev/**; ./dev/api":          "dev/api prod/api",
		"!./dev/** | !./prod/*; !1":           ". vpc web",
		"!./dev/*; db; ./dev/api":             "dev/jobs/db",
		"db; !reading=root.hcl":               "dev/jobs/db",

		"[main]":                  "live/dev/db other",
		"[main] | ./live/**":      "live/dev/db",
		"./live/** | [main]":      "live/dev/db",
		"...[main]":               "live/dev/api live/dev/db other",
		"web... | [main]":         "live/dev/db",
		"[main]; db":              "dev/db dev/jobs/db live/dev/db other",
		"[main]; !./live/dev/db":  "other",
		"[main]; !./dev/db":       "other",
		"[main]; !...vpc":         "other",
		"db | ![main]":            "dev/jobs/db",
		"./dev/**; !...[main]":    "dev/jobs/db",
		"[main] | [main...topic]": "live/dev/db other",
	} {
		assert.Equal(t, want, w.choose(t, parse(t, queries)), queries)
	}
	assert.Len(t, strings.Fields(w.choose(t, nil)), len(w.local))
}

func TestSelectReportsABadRange(t *testing.T) {
	_, err := parse(t, "web; ![typo]").Select(newWorld(t))
	assert.EqualError(t, err, "no ref typo")
}

func TestSelectEvaluatesOnlyWhatItNeeds(t *testing.T) {
	for queries, want := range map[string][]string{
		"./dev/** | type=unit; web; !db":  nil,
		"./prod/* | source=**":            {"prod/api", "prod/edge"},
		"./dev/** | reading=x; !db":       {"dev/api"},
		"./dev/**; !reading=x; !./dev/db": {"dev/api", "dev/jobs/db"},
		"web...1":                         {"web"},
	} {
		w := newWorld(t)
		w.choose(t, parse(t, queries))
		assert.Equal(t, want, w.evaluated, queries)
	}
}

func TestViaNamesTheNeighbourUnlessThereIsADirectMatch(t *testing.T) {
	w := newWorld(t)
	selected, err := parse(t, "...^./dev/db | type=unit; web").Select(w)
	require.NoError(t, err)
	assert.Equal(t, []filter.Selected{
		{Component: w.at("1"), Via: new(w.at("web"))},
		{Component: w.at("dev/api"), Via: new(w.at("dev/db"))},
		{Component: w.at("web")},
	}, selected)
}

func TestACycleDoesNotBringBackTheStart(t *testing.T) {
	w := newWorld(t)
	w.link(w.at("dev/db"), w.at("web"))
	assert.Equal(t, "../dns dev/api dev/db vpc", w.choose(t, parse(t, "^web...")))
}

func TestLongChainAndManyQueries(t *testing.T) {
	const length = 10_000
	w := newWorld(t)
	w.local = nil
	var queries []string
	for i := range length {
		w.local = append(w.local, w.at(fmt.Sprint("u", i)))
		if i > 0 {
			w.link(w.local[i], w.local[i-1])
			queries = append(queries, fmt.Sprint("./u", i), fmt.Sprint("!u", 2*i))
		}
	}
	assert.Len(t, strings.Fields(w.choose(t, parse(t, "...{./**}..."))), length)
	assert.LessOrEqual(t, len(w.evaluated), 4*length)
	assert.Len(t, strings.Fields(w.choose(t, parse(t, strings.Join(queries, ";")))), length/2)
}

func TestQueueFlagQueries(t *testing.T) {
	w := newWorld(t)
	include, err := filter.PathQuery("./{dev,prod}/{api,db}/")
	require.NoError(t, err)
	exclude, err := filter.ExcludePathQuery("*/db")
	require.NoError(t, err)
	reading, err := filter.ReadingQuery("conf/env=dev.hcl")
	require.NoError(t, err)
	assert.Equal(t, "dev/api prod/api", w.choose(t, filter.Set{include, exclude}))
	assert.Equal(t, "dev/db", w.choose(t, filter.Set{reading}))

	_, err = filter.ExcludePathQuery("dev/{a")
	assert.ErrorContains(t, err, "dev/{a")
}

func (w *world) Templates([]filter.Selected) []filter.Component { return nil }

func (w *world) LeftOut([]filter.Component) {}

func (w *world) HasCheckouts() bool { return true }

func (w *world) InWorkTree(c filter.Component, path string) (string, string) { return c.Base, path }
