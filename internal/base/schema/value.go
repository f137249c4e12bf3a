package schema

import (
	"reflect"
	"slices"
	"strconv"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

// Null is the null of no type.
func Null() cty.Value { return cty.NullVal(cty.DynamicPseudoType) }

// IsMapping reports whether value is a known map or object.
func IsMapping(value cty.Value) bool {
	return isPresent(value) && (value.Type().IsObjectType() || value.Type().IsMapType())
}

// IsSequence reports whether value is a known list, tuple or set.
func IsSequence(value cty.Value) bool {
	return isPresent(value) && (value.Type().IsTupleType() || value.Type().IsListType() || value.Type().IsSetType())
}

// Text returns the text of a known string, whatever its marks, and "" for null and for any other value.
func Text(value cty.Value) string {
	if value, _ = value.Unmark(); isPresent(value) && value.Type() == cty.String {
		return value.AsString()
	}
	return ""
}

func isPresent(value cty.Value) bool { return value.IsKnown() && !value.IsNull() }

// Plain returns an unmarked value as it would come back from JSON: sequences as tuples, and mappings as objects.
// Unknown parts stay.
func Plain(value cty.Value) cty.Value {
	switch {
	case value.IsNull():
		return Null()
	case IsMapping(value):
		return plainObject(value.AsValueMap())
	case IsSequence(value):
		if value.Type().IsSetType() && !value.IsWhollyKnown() {
			return cty.DynamicVal
		}
		items := value.AsValueSlice()
		for i, item := range items {
			items[i] = Plain(item)
		}
		return cty.TupleVal(items)
	}
	return value
}

func plainObject(entries map[string]cty.Value) cty.Value {
	plain := make(map[string]cty.Value, len(entries))
	for key, item := range entries {
		plain[key] = Plain(item)
	}
	return cty.ObjectVal(plain)
}

// IsWhollyKnown is that method of a value, which is slow on objects because it sorts their names.
func IsWhollyKnown(value cty.Value) bool {
	if !value.IsKnown() || value.IsNull() || !value.Type().IsObjectType() {
		return value.IsWhollyKnown()
	}
	for name := range value.Type().AttributeTypes() {
		if !IsWhollyKnown(value.GetAttr(name)) {
			return false
		}
	}
	return true
}

// Known returns an unmarked value with an empty string in the place of each unknown part.
func Known(value cty.Value) cty.Value { return KnownAs(value, "") }

// KnownAs is Known with another string.
func KnownAs(value cty.Value, text string) cty.Value {
	if IsWhollyKnown(value) {
		return value
	}
	// The callback returns no error, so neither does Transform.
	value, _ = cty.Transform(Plain(value), func(_ cty.Path, part cty.Value) (cty.Value, error) {
		if !part.IsKnown() {
			return cty.StringVal(text), nil
		}
		return part, nil
	})
	return value
}

// JSON returns a wholly known, unmarked value as compact JSON.
func JSON(value cty.Value) ([]byte, error) { return ctyjson.Marshal(value, value.Type()) }

// Strings returns the words as a tuple.
func Strings(words []string) cty.Value {
	items := make([]cty.Value, len(words))
	for i, word := range words {
		items[i] = cty.StringVal(word)
	}
	return cty.TupleVal(items)
}

// Entries returns the keys and values of the object that stands for a struct of this block.
func (b *Block) Entries(owner reflect.Value) map[string]cty.Value {
	object := make(map[string]cty.Value, len(b.Fields)+1)
	if b.Label != nil && b.Label.Key != "" {
		object[b.Label.Key] = cty.StringVal(owner.Field(b.Label.Index).String())
	}
	for _, field := range b.Fields {
		if field.Shown(owner) {
			object[field.Key] = field.Value(owner)
		}
	}
	return object
}

// Shown reports whether the object that stands for the struct owner has this field.
func (f *Field) Shown(owner reflect.Value) bool {
	return !f.Hidden && (!f.Absent || !owner.Field(f.Index).IsZero())
}

// Value returns this field of the struct owner as a plain value.
func (f *Field) Value(owner reflect.Value) cty.Value {
	source := owner.Field(f.Index)
	switch {
	case f.Nested != nil && source.Kind() == reflect.Slice:
		return f.labelledValue(source)
	case f.Default == "false" && source.IsZero():
		return cty.False
	case f.Default == "{}" && source.IsZero():
		return cty.EmptyObjectVal
	case source.IsZero() && !slices.Contains([]reflect.Kind{reflect.String, reflect.Bool, reflect.Int}, source.Kind()):
		return Null()
	case f.Nested != nil:
		return cty.ObjectVal(f.Nested.Entries(source.Elem()))
	}
	switch plain := reflect.Indirect(source).Interface().(type) {
	case string:
		return cty.StringVal(plain)
	case bool:
		return cty.BoolVal(plain)
	case int:
		return cty.NumberIntVal(int64(plain))
	case []string:
		return Strings(plain)
	case map[string]string:
		object := make(map[string]cty.Value, len(plain))
		for key, text := range plain {
			object[key] = cty.StringVal(text)
		}
		return cty.ObjectVal(object)
	case map[string]cty.Value:
		return plainObject(plain)
	case cty.Value:
		return Plain(plain)
	}
	return Null()
}

func (f *Field) labelledValue(blocks reflect.Value) cty.Value {
	list := make([]cty.Value, blocks.Len())
	byLabel := make(map[string]cty.Value, blocks.Len())
	for i := range list {
		list[i] = cty.ObjectVal(f.Nested.Entries(blocks.Index(i)))
		byLabel[blocks.Index(i).Field(f.Nested.Label.Index).String()] = list[i]
	}
	if f.List {
		return cty.TupleVal(list)
	}
	return cty.ObjectVal(byLabel)
}

// PrimitiveText writes a known, unmarked primitive as plain text: a string as it is, a number without loss.
func PrimitiveText(value cty.Value) string {
	switch {
	case value.IsNull():
		return "null"
	case value.Type() == cty.String:
		return value.AsString()
	case value.Type() == cty.Bool:
		return strconv.FormatBool(value.True())
	}
	number := value.AsBigFloat()
	switch exponent := number.MantExp(nil); {
	case number.Sign() == 0:
		return "0"
	case max(exponent, -exponent) > maxDecimalExponent:
		return number.Text('p', 0)
	case number.IsInt():
		return number.Text('f', 0)
	}
	return number.Text('f', -1)
}

// maxDecimalExponent bounds the binary exponent of numbers written in decimal: 1e99999999 would take minutes.
const maxDecimalExponent = 4096

// At returns the part of an unmarked value that some keys and indexes lead to, and whether there may be one. Every part
// of an unknown value is unknown.
func At(value cty.Value, path []string) (cty.Value, bool) {
	for _, key := range path {
		var found bool
		switch index, err := strconv.Atoi(key); {
		case !value.IsKnown():
			return cty.DynamicVal, true
		case IsMapping(value):
			value, found = value.AsValueMap()[key]
		case IsSequence(value) && err == nil && index >= 0 && index < value.LengthInt():
			value, found = value.AsValueSlice()[index], true
		}
		if !found {
			return cty.NilVal, false
		}
	}
	return value, true
}
