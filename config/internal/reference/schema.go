package reference

import (
	"bytes"
	"encoding/json"
	"path"
	"reflect"

	"github.com/standpat/standpat/config/internal/document"
)

type object = map[string]any

// Schema returns the JSON Schema.
func (r *Reference) Schema() ([]byte, error) {
	definitions := object{}
	for key, description := range map[string]string{
		"secret": "The name of a sensitive Terraform variable, set with TF_VAR_NAME.",
		"var":    "The name of a Terraform variable whose value reports show, set with TF_VAR_NAME.",
	} {
		definitions[key] = object{
			"type":                 "object",
			"required":             []string{key},
			"additionalProperties": false,
			"properties":           object{key: object{"type": "string", "description": description}},
		}
	}
	root := r.structSchema(r.root, false, definitions)
	root["$schema"] = "http://json-schema.org/draft-07/schema#"
	root["title"] = "standpat environment"
	root["type"] = "object"
	root["patternProperties"] = object{`^(x-|\$schema$)`: object{"description": "Not read by standpat: a place for anchors."}}
	root["definitions"] = definitions

	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(root); err != nil {
		return nil, err
	}
	return b.Bytes(), r.err
}

// schema allows null everywhere, as that removes an inherited key.
func (r *Reference) schema(t reflect.Type, field document.Field, definitions object) object {
	switch t, kind := shape(t); kind {
	case reflect.String:
		text := object{"type": []string{"string", "number", "boolean", "null"}} // each is read as it was typed
		if choices := r.choicesOf(t); choices != nil {
			text["examples"] = choices
		}
		if field.Secret {
			return object{"anyOf": []any{text, object{"$ref": "#/definitions/secret"}, object{"$ref": "#/definitions/var"}}}
		}
		return text
	case reflect.Bool:
		return object{"type": []string{"boolean", "null"}}
	case reflect.Int:
		return object{"type": []string{"integer", "string", "null"}, "pattern": `^-?\d+$`}
	case reflect.Slice:
		item := r.schema(t.Elem(), document.Field{Secret: field.Secret}, definitions)
		list := object{"type": []string{"array", "null"}, "items": item}
		if field.One {
			return object{"anyOf": []any{list, item}}
		}
		return list
	case reflect.Map:
		return object{"type": []string{"object", "null"}, "additionalProperties": r.schema(t.Elem(), field, definitions)}
	case reflect.Struct:
		name := path.Base(qualified(t))
		if field.Secret {
			name += ".secret"
		}
		if definitions[name] == nil {
			definitions[name] = r.structSchema(t, field.Secret, definitions)
		}
		// In draft 7 a bare $ref would hide the description beside it.
		return object{"allOf": []any{object{"$ref": "#/definitions/" + name}}}
	default:
		return object{}
	}
}

func (r *Reference) structSchema(t reflect.Type, secret bool, definitions object) object {
	properties := object{}
	for _, field := range document.Fields(t) {
		field.Secret = field.Secret || secret
		property := r.schema(field.Type, field, definitions)
		property["description"] = r.describe(field)
		properties[field.Key] = property
	}
	return object{"type": []string{"object", "null"}, "additionalProperties": false, "properties": properties}
}
