package main

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	tfjson "github.com/hashicorp/terraform-json"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/zclconf/go-cty/cty"
)

// recordedSchema is what `terraform providers schema -json` printed for the real provider.
const recordedSchema = "../../../../../shared/data/oneflow/provider-schema.json"

func TestSchemaIsTheRealProviders(t *testing.T) {
	data, err := os.ReadFile(recordedSchema)
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("the real provider's schema is not beside this checkout")
	}
	var recorded tfjson.ProviderSchemas
	if err := errors.Join(err, json.Unmarshal(data, &recorded)); err != nil {
		t.Fatal(err)
	}
	genuine := recorded.Schemas["registry.terraform.io/opennebula/opennebula"]
	want := map[string]*tfjson.SchemaBlock{"provider": genuine.ConfigSchema.Block}
	for name, s := range genuine.ResourceSchemas {
		want[name] = s.Block
	}

	// An argument that the environment supplies is reported as optional.
	for _, name := range []string{"ENDPOINT", "USERNAME", "PASSWORD"} {
		t.Setenv("OPENNEBULA_"+name, "")
	}
	served, err := provider().GRPCProvider().GetProviderSchema(t.Context(), &tfprotov5.GetProviderSchemaRequest{})
	if err != nil {
		t.Fatal(err)
	}
	got := map[string]*tfjson.SchemaBlock{"provider": asPrinted(t, served.Provider.Block)}
	for name, s := range served.ResourceSchemas {
		got[name] = asPrinted(t, s.Block)
	}
	if diff := cmp.Diff(want, got, cmp.Comparer(cty.Type.Equals), cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("schema (-real +stand-in):\n%s", diff)
	}
	if err := provider().InternalValidate(); err != nil {
		t.Error(err)
	}
}

func asPrinted(t *testing.T, b *tfprotov5.SchemaBlock) *tfjson.SchemaBlock {
	block := &tfjson.SchemaBlock{Attributes: map[string]*tfjson.SchemaAttribute{}, NestedBlocks: map[string]*tfjson.SchemaBlockType{}}
	for _, a := range b.Attributes {
		attribute := &tfjson.SchemaAttribute{Required: a.Required, Optional: a.Optional, Computed: a.Computed, Sensitive: a.Sensitive}
		encoded, err := json.Marshal(a.Type)
		if err := errors.Join(err, json.Unmarshal(encoded, &attribute.AttributeType)); err != nil {
			t.Fatal(err)
		}
		block.Attributes[a.Name] = attribute
	}
	for _, nested := range b.BlockTypes {
		block.NestedBlocks[nested.TypeName] = &tfjson.SchemaBlockType{
			NestingMode: tfjson.SchemaNestingMode(strings.ToLower(nested.Nesting.String())),
			Block:       asPrinted(t, nested.Block),
		}
	}
	return block
}
