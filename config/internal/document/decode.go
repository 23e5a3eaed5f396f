package document

import (
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/standpat/standpat/internal/model/sensitive"
)

// Decode stores the value in what out points to, and reports all that does not fit. What does not
// fit is left zero, and later reports about it are dropped, so checks can go on without piling up.
// See [Fields] for the struct tags.
func (v Value) Decode(out any) { v.decode(reflect.ValueOf(out).Elem(), Field{}) }

// misfit never quotes a value of the wrong kind, since that could be a secret in the wrong place.
func (v Value) misfit(format string, args ...any) {
	d := v.diagnostics
	if !v.unread {
		d.add(&d.errors, v.at, v.path, fmt.Sprintf(format, args...))
	}
	d.markUnread(v.node)
}

func (v Value) decode(out reflect.Value, field Field) {
	if !v.Exists() {
		return
	}
	if unmarshaler, ok := out.Addr().Interface().(encoding.TextUnmarshaler); ok {
		if text, ok := v.text(Field{}, "text"); ok {
			if err := unmarshaler.UnmarshalText([]byte(text)); err != nil {
				v.misfit("%v", err)
			}
		}
		return
	}
	switch out.Kind() {
	case reflect.Pointer:
		out.Set(reflect.New(out.Type().Elem()))
		v.decode(out.Elem(), field)
	case reflect.String:
		text, _ := v.text(field, "text")
		out.SetString(text)
	case reflect.Bool:
		v.decodeBool(out)
	case reflect.Slice:
		v.decodeList(out, field)
	case reflect.Map:
		v.decodeMap(out, field)
	case reflect.Struct:
		v.decodeStruct(out, field)
	case reflect.Interface:
		v.decodeAny(out, field)
	default:
		v.decodeInteger(out)
	}
}

func (v Value) text(field Field, wanted string) (text string, ok bool) {
	switch {
	case v.node.kind == scalar:
		return v.node.text, true
	case v.node.kind == list && len(v.node.items) > 1:
		v.misfit("this is a list, and only one value can stand here; write %s%s", wanted, quoteHint(v.node))
	case !v.node.isVariable():
		v.misfit("this is %s; write %s%s", v.node.kind, wanted, quoteHint(v.node))
	default:
		return v.variable(field)
	}
	return "", false
}

func quoteHint(n *node) string {
	if n.flow {
		return ", in quotes if it starts with a bracket or a brace"
	}
	return ""
}

func (v Value) decodeBool(out reflect.Value) {
	text, ok := v.text(Field{}, "true or false")
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		out.SetBool(true)
	case "false", "no", "off":
	default:
		if ok {
			v.misfit("%q is neither true nor false; write one of those", text)
		}
	}
}

var integer = regexp.MustCompile(`^([-+]?(\d+))(?:\.0+)?$`)

func (v Value) decodeInteger(out reflect.Value) {
	text, ok := v.text(Field{}, "a whole number")
	if !ok {
		return
	}
	match := integer.FindStringSubmatch(strings.TrimSpace(text))
	if match == nil || strings.HasSuffix(match[0], ".000") { // which may be a thousand
		v.misfit("%q is not a whole number; write it in digits alone", text)
		return
	}
	if digits := match[2]; len(digits) > 1 && digits[0] == '0' {
		v.misfit("%s could be octal or decimal; write it without the leading zero", text)
		return
	}
	switch n, err := strconv.ParseInt(match[1], 10, 64); {
	case err == nil && out.CanInt() && !out.OverflowInt(n):
		out.SetInt(n)
	case err == nil && out.CanUint() && n >= 0 && !out.OverflowUint(uint64(n)):
		out.SetUint(uint64(n))
	default:
		v.misfit("%s is out of range; check the number", text)
	}
}

func (v Value) decodeList(out reflect.Value, field Field) {
	length := len(v.node.items)
	if v.node.kind != list {
		if !field.One {
			v.misfit("this is %s; write a list, in [brackets] or with a dash before each item", v.node.kind)
			return
		}
		length = 1
	}
	out.Set(reflect.MakeSlice(out.Type(), length, length))
	for i := range length {
		item := v.Get(i)
		if !item.Exists() && out.Index(i).Kind() != reflect.Interface {
			item.misfit("this item has no value; give it one or remove it")
		}
		item.decode(out.Index(i), Field{Secret: field.Secret})
	}
}

func (v Value) isMap() bool {
	if v.node.kind != mapping {
		v.misfit("this is %s; write keys and values, with a space after each colon", v.node.kind)
	}
	return v.node.kind == mapping
}

func (v Value) decodeMap(out reflect.Value, field Field) {
	if !v.isMap() {
		return
	}
	out.Set(reflect.MakeMapWithSize(out.Type(), len(v.node.entries)))
	for _, e := range v.node.entries {
		value, element := v.Get(e.key), reflect.New(out.Type().Elem()).Elem()
		switch {
		case v.joinsSecret(e):
			continue
		case value.Exists():
			if !field.Later {
				value.decode(element, field)
			}
		case e.value.text == "":
			example := `{} or ""`
			if element.Kind() == reflect.Slice {
				example = "[]"
			}
			value.misfit("this has no value; give it one, such as %s, or remove it", example)
			continue
		case element.Kind() != reflect.Interface:
			value.Warn(fmt.Errorf("null finds nothing of this name to remove; check the spelling, or delete the line"))
			continue
		}
		out.SetMapIndex(reflect.ValueOf(e.key).Convert(out.Type().Key()), element)
	}
}

func (v Value) decodeStruct(out reflect.Value, outer Field) {
	if !v.isMap() {
		return
	}
	fields := Fields(out.Type())
	for _, e := range v.node.entries {
		key := e.key
		if indexOf(fields, key) < 0 {
			key = v.unknownKey(e, fields)
		}
		i := indexOf(fields, key)
		if i < 0 {
			continue
		}
		field := fields[i]
		field.Secret = field.Secret || outer.Secret
		value := v.Get(key)
		if !value.Exists() && e.value.text == "" && field.Type.Kind() != reflect.Map && field.Type.Kind() != reflect.Struct {
			// "source:" with its value lost must not quietly match every address.
			value.misfit("this has no value; give it one, or remove the key")
		}
		value.decode(out.FieldByIndex(field.Index), field)
	}
}

// joinsSecret reports a key that has swallowed a licence, such as {authcodes:D123}, without quoting it.
func (v Value) joinsSecret(e entry) bool {
	joined := sensitive.SetsBootstrapKey(e.key)
	if joined {
		v.diagnostics.add(&v.diagnostics.errors, e.at, v.path, "this key has run into its value; write KEY: VALUE, with a space after the colon")
	}
	return joined
}

func (v Value) decodeAny(out reflect.Value, field Field) {
	var value reflect.Value
	switch {
	case v.node.kind == scalar:
		out.Set(reflect.ValueOf(v.node.typed()))
		return
	case v.node.isSecret(), v.node.isVariable() && field.Secret:
		value = reflect.New(reflect.TypeFor[string]()).Elem()
	case v.node.kind == list:
		value = reflect.New(reflect.TypeFor[[]any]()).Elem()
	default:
		value = reflect.New(reflect.TypeFor[map[string]any]()).Elem()
	}
	v.decode(value, field)
	out.Set(value)
}

// A number that would be printed just as it was typed. So 0644 and 1.10 are text.
var plainNumber = regexp.MustCompile(`^(0|-?[1-9]\d*|-?(0|[1-9]\d*)\.\d*[1-9])$`)

// typed returns a scalar where no type is asked for: as a bool, int, json.Number or string.
func (n *node) typed() any {
	switch {
	case n.quoted:
	case n.text == "true" || n.text == "false":
		return n.text == "true"
	case plainNumber.MatchString(n.text):
		if i, err := strconv.Atoi(n.text); err == nil {
			return i
		}
		return json.Number(n.text)
	}
	return n.text
}
