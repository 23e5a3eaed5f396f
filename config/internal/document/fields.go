package document

import (
	"reflect"
	"slices"
	"strings"
	"sync"
)

// A Field is a struct field that a config can set.
type Field struct {
	reflect.StructField              // its Index leads through inlined structs
	Owner               reflect.Type // the struct that declares it
	Key                 string

	Secret bool // its strings, at any depth, may be {secret: NAME}
	One    bool // its list, or each list in its map, may be written as a single item
	Later  bool // its map gets keys and zero values; the caller decodes each entry
}

var fieldsOf sync.Map // reflect.Type to []Field

// Fields returns the fields of a struct that have a tag yaml:"KEY", with those of fields tagged
// yaml:",inline" in their place. The tag standpat:"secret,one,later" sets the options of that name.
// The tag aka:"NAME" has a name that the key has elsewhere, which is refused with a pointer to the key.
// A struct's own field hides an inlined one with the same key.
func Fields(t reflect.Type) []Field {
	if cached, ok := fieldsOf.Load(t); ok {
		return cached.([]Field)
	}
	var fields []Field
	has := func(key string) func(Field) bool { return func(f Field) bool { return f.Key == key } }
	for field := range t.Fields() {
		switch key, rest, _ := strings.Cut(field.Tag.Get("yaml"), ","); {
		case rest == "inline":
			for _, inner := range Fields(field.Type) {
				if !slices.ContainsFunc(fields, has(inner.Key)) {
					inner.Index = slices.Concat(field.Index, inner.Index)
					fields = append(fields, inner)
				}
			}
		case key != "" && key != "-":
			options := strings.Split(field.Tag.Get("standpat"), ",")
			fields = append(slices.DeleteFunc(fields, has(key)), Field{
				StructField: field, Owner: t, Key: key,
				Secret: slices.Contains(options, "secret"),
				One:    slices.Contains(options, "one"),
				Later:  slices.Contains(options, "later"),
			})
		}
	}
	fieldsOf.Store(t, fields)
	return fields
}
