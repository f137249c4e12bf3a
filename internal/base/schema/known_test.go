package schema

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/zclconf/go-cty/cty"
)

func TestIsWhollyKnownAgreesWithCty(t *testing.T) {
	inObject := func(value cty.Value) cty.Value { return cty.ObjectVal(map[string]cty.Value{"a": cty.True, "b": value}) }
	for _, leaf := range []cty.Value{
		cty.StringVal("x"), cty.DynamicVal, cty.NullVal(cty.EmptyObject), cty.UnknownVal(cty.EmptyObject),
		cty.TupleVal([]cty.Value{cty.DynamicVal}), cty.UnknownVal(cty.String).Mark("sensitive"),
	} {
		for _, value := range []cty.Value{leaf, inObject(leaf), inObject(inObject(leaf).Mark("sensitive"))} {
			assert.Equal(t, value.IsWhollyKnown(), IsWhollyKnown(value), "%#v", value)
		}
	}
}
