package eval

import "testing"

func TestAutoincludedTemplateStaysAString(t *testing.T) {
	checkAutoincluded(t, `"${local.empty}${OUT.n}"`)
}

func TestAutoincludedComparisonKeepsTypes(t *testing.T) {
	checkAutoincluded(t, `tolist([OUT.n]) == tolist([OUT.n]) && sort(["a${OUT.n - OUT.n}"]) == sort(["a0"])`)
	checkAutoincluded(t, `tomap({ k = OUT.n - OUT.n }) != tomap({ k = 0 })`)
}
