package tree

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWhatASelectionAsksFor(t *testing.T) {
	for name, c := range map[string]struct {
		selection              Selection
		isFiltered, namesUnits bool
		queries, exclusions    int
	}{
		"nothing":         {Selection{}, false, false, 0, 0},
		"a query":         {Selection{Queries: []string{"./a"}}, true, true, 1, 0},
		"an exclusion":    {Selection{Queries: []string{"!./a"}}, true, false, 1, 1},
		"folders":         {Selection{IncludeDirs: []string{"a"}, ExcludeDirs: []string{"a/b", "c"}}, true, true, 3, 2},
		"a file's reader": {Selection{Reading: []string{"env.hcl"}}, true, true, 1, 0},
	} {
		selector, err := (&Tree{Dir: t.TempDir()}).Selector(t.Context(), c.selection)
		require.NoError(t, err, name)
		assert.Equal(t, c.isFiltered, selector.IsFiltered(), name)
		assert.Equal(t, c.namesUnits, selector.NamesUnits(), name)
		all, err := selector.allQueries()
		require.NoError(t, err, name)
		assert.Len(t, all, c.queries, name)
		assert.Len(t, all.Exclusions(), c.exclusions, name)
	}
}
