package schema

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/gocty"
)

// ErrUnknown says that a value is not known yet. What was known of it has been stored.
var ErrUnknown = errors.New("the value is not known yet")

// primitiveKinds are those of the fields in which a null would pass for "", false or 0.
var primitiveKinds = []reflect.Kind{reflect.String, reflect.Bool, reflect.Int}

// Assign stores an unmarked value in this field of the struct owner, converting it as HCL does. Null leaves the field
// unset.
func (f *Field) Assign(owner reflect.Value, value cty.Value) error {
	target := owner.Field(f.Index)
	switch {
	case !value.IsKnown():
		if whole, ok := target.Addr().Interface().(*cty.Value); ok {
			*whole = value
		}
		return ErrUnknown
	case value.IsNull() && f.Required && slices.Contains(primitiveKinds, target.Kind()):
		return errors.New("it must not be null")
	case value.IsNull():
		return nil
	case f.Nested != nil && target.Kind() == reflect.Slice:
		return f.Nested.assignByLabel(target, value)
	case f.Nested != nil:
		pointer, err := f.Nested.fromObject("", value)
		target.Set(pointer)
		return err
	}
	err := assignPlain(target.Addr().Interface(), value)
	if err == nil && !value.IsWhollyKnown() {
		return ErrUnknown
	}
	return err
}

// assignPlain stores a known value that is not null where pointer points.
func assignPlain(pointer any, value cty.Value) (err error) {
	switch target := pointer.(type) {
	case *cty.Value:
		*target = value
	case *map[string]cty.Value:
		*target, err = entries(value)
	case *string, **string:
		err = assignAs(target, value, cty.String)
	case *bool, **bool:
		err = assignAs(target, value, cty.Bool)
	case *int, **int:
		err = assignAs(target, value, cty.Number)
	case *[]string:
		// The items that are known still tell which files and units are involved.
		if err = assignAs(target, value, cty.List(cty.String)); errors.Is(err, ErrUnknown) {
			known := slices.DeleteFunc(value.AsValueSlice(), func(item cty.Value) bool { return !item.IsWhollyKnown() })
			err = cmp.Or(assignAs(target, cty.TupleVal(known), cty.List(cty.String)), err)
		}
	case *map[string]string:
		err = assignAs(target, value, cty.Map(cty.String))
	}
	return err
}

func assignAs(pointer any, value cty.Value, want cty.Type) error {
	if text, ok := pointer.(*string); ok && value.Type() == cty.String && value.IsKnown() && !value.IsNull() {
		*text = value.AsString() // Most settings are this, and the reflection below costs more than evaluating them.
		return nil
	}
	converted, err := convert.Convert(value, want)
	if err != nil {
		return err
	}
	if !converted.IsWhollyKnown() {
		return ErrUnknown
	}
	return gocty.FromCtyValue(converted, pointer)
}

// entries returns the entries of a map or an object, never nil.
func entries(value cty.Value) (map[string]cty.Value, error) {
	if !IsMapping(value) {
		return nil, fmt.Errorf("a map or an object is required, not %s", value.Type().FriendlyName())
	}
	if found := value.AsValueMap(); found != nil {
		return found, nil
	}
	return map[string]cty.Value{}, nil
}

// fromObject builds a block from an object. Keys that it does not know are ignored, so a block's own value reads back.
func (b *Block) fromObject(label string, value cty.Value) (reflect.Value, error) {
	pointer := b.New(label)
	if !value.IsKnown() {
		return pointer, ErrUnknown
	}
	given, err := entries(value)
	if err != nil {
		return pointer, err
	}
	var unknown error
	for _, field := range b.Fields {
		item, ok := given[field.Name]
		if !ok {
			if field.Required && !field.MayBeEmpty && pointer.Elem().Field(field.Index).Kind() == reflect.String {
				return pointer, fmt.Errorf("the key %q is required", field.Name)
			}
			continue
		}
		if err := field.Assign(pointer.Elem(), item); errors.Is(err, ErrUnknown) {
			unknown = err
		} else if err != nil {
			return pointer, fmt.Errorf("%s: %w", field.Name, err)
		}
	}
	return pointer, unknown
}

func (b *Block) assignByLabel(slice reflect.Value, value cty.Value) error {
	given, err := entries(value)
	if err != nil {
		return err
	}
	var unknown error
	for _, label := range slices.Sorted(maps.Keys(given)) {
		if given[label].IsNull() {
			continue
		}
		for i := range slice.Len() {
			if slice.Index(i).Field(b.Label.Index).String() == label {
				return fmt.Errorf("there is a block labelled %q as well; remove one of them", label)
			}
		}
		pointer, err := b.fromObject(label, given[label])
		if errors.Is(err, ErrUnknown) {
			unknown = err
		} else if err != nil {
			return fmt.Errorf("%s: %w", label, err)
		}
		slice.Set(reflect.Append(slice, pointer.Elem()))
	}
	return unknown
}
