package vmseries_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/jsii-runtime-go"
	"github.com/hashicorp/terraform-cdk-go/cdktf"

	"github.com/standpat/standpat/constructs/vmseries"
)

func newApp(t *testing.T) cdktf.App {
	return cdktf.NewApp(&cdktf.AppConfig{Outdir: jsii.String(t.TempDir())})
}

func TestRefusedFirewallLeavesNoTrace(t *testing.T) {
	stack := cdktf.NewTerraformStack(newApp(t), jsii.String("s"))
	add := func(key, name, ip string) error {
		_, err := vmseries.New(stack, key, valid(func(p *props, n *nic) { p.Name, n.PrivateIP = name, ip }))
		return err
	}
	wantOne(t, add("fw-a", "", "10.0.0.2"), "")
	wantOne(t, add("fw-a", "other", "10.0.0.3"), "firewall/fw-a: this stack already has it")
	wantOne(t, add("FW", "", ""), `firewall/FW: "FW" cannot be a firewall's key`)
	wantOne(t, add("fw-b", "other", "10.0.0.2"), "firewall/fw-b: network_interfaces[0].private_ip: the address 10.0.0.2 is already used by firewall/fw-a")
	wantOne(t, add("fw-b", "other", "10.0.0.3"), "")
}

// smallModule has the least that a firewall with private IPv4 addresses needs.
func smallModule(t *testing.T, more string) *vmseries.Module {
	text := "resource \"google_compute_instance\" \"this\" {}\nresource \"google_compute_address\" \"private\" {}\n" + more + "\n"
	for name := range strings.FieldsSeq(`name project zone custom_image machine_type min_cpu_platform disk_type network_interfaces
		scopes deletion_protection create_instance_group`) {
		text += "variable \"" + name + "\" {}\n"
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "main.tf"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return &vmseries.Module{Source: dir}
}

func TestReferencesReachOtherStacks(t *testing.T) {
	for want, module := range map[string]*vmseries.Module{
		"${google_compute_address.fw-a_1_private.address}": nil,
		"${module.fw-a.standpat_1_private.address}":        smallModule(t, ""),
	} {
		app := newApp(t)
		firewalls, other := cdktf.NewTerraformStack(app, jsii.String("firewalls")), cdktf.NewTerraformStack(app, jsii.String("other"))
		fw, err := vmseries.New(firewalls, "fw-a", valid(func(p *props, _ *nic) { p.Module = module }))
		if err != nil {
			t.Fatal(err)
		}
		if fw.InstanceGroupSelfLink() != "" || len(fw.PublicIPs())+len(fw.IPv6PrivateIPs())+len(fw.IPv6PublicIPs()) != 0 {
			t.Error("there are references to what the firewall does not have")
		}
		cdktf.NewTerraformOutput(other, jsii.String("ip"), &cdktf.TerraformOutputConfig{Value: fw.PrivateIPs()[1]})
		app.Synth()

		for stack, want := range map[string]string{"firewalls": `"value": "` + want, "other": `"value": "${data.terraform_remote_state.`} {
			text, err := os.ReadFile(filepath.Join(*app.Outdir(), "stacks", stack, "cdk.tf.json"))
			if err != nil || !strings.Contains(string(text), want) {
				t.Errorf("the stack %s lacks %s (%v):\n%s", stack, want, err, text)
			}
		}
	}
}

func TestUnfitModulesAreRefused(t *testing.T) {
	for _, c := range []struct {
		want   string
		module *vmseries.Module
		edit   func(*props, *nic)
	}{
		{want: "module.source: a module needs a source", module: &vmseries.Module{}},
		{want: "start a folder with ./", module: &vmseries.Module{Source: "modules/vmseries"}},
		{want: "module.version: a module from a registry needs one exact", module: &vmseries.Module{Source: "a/b/google//modules/vmseries", Version: "~> 2.0"}},
		{want: "module.version: version and the source's ref", module: &vmseries.Module{Source: "git::file:///a?ref=v1", Version: "v1"}},
		{want: "module.source: there is no folder ./missing", module: &vmseries.Module{Source: "./missing"}},
		{want: "lacks resource google_compute_address.private, resource google_compute_instance.this", module: &vmseries.Module{Source: t.TempDir()}},
		{want: "not valid Terraform: main.tf:3", module: smallModule(t, "}")},
		{want: "calls ../iam, which lies outside", module: smallModule(t, `module "iam" { source = "../iam" }`)},
		{want: "lacks variable tags", module: smallModule(t, ""), edit: func(p *props, _ *nic) { p.Tags = []string{"edge"} }},
		{want: "lacks resource google_compute_address.private_ipv6", module: smallModule(t, ""), edit: func(_ *props, n *nic) { n.StackType = vmseries.DualStack }},
		{
			want:   "takes resource.google_compute_address.public.project from a look-up",
			module: smallModule(t, `resource "google_compute_address" "public" { project = data.google_compute_subnetwork.this[0].project }`),
		},
	} {
		p := valid(c.edit)
		p.Module = c.module
		_, err := vmseries.New(cdktf.NewTerraformStack(newApp(t), jsii.String("s")), "fw-a", p)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestModuleCopyHoldsOnlyTheModule(t *testing.T) {
	module, app := smallModule(t, ""), newApp(t)
	copied := filepath.Join(*app.Outdir(), "stacks", "s", "modules", "fw-a")
	if err := os.MkdirAll(copied, 0o700); err != nil {
		t.Fatal(err)
	}
	for _, stray := range []string{copied + "/older.tf", module.Source + "/terraform.tfstate", module.Source + "/main_test.go"} {
		if err := os.WriteFile(stray, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := vmseries.New(cdktf.NewTerraformStack(app, jsii.String("s")), "fw-a", valid(func(p *props, _ *nic) { p.Module = module })); err != nil {
		t.Fatal(err)
	}
	files, _ := filepath.Glob(copied + "/*")
	if got := strings.ReplaceAll(strings.Join(files, " "), copied+"/", ""); got != "main.tf standpat.tf.json standpat_override.tf.json" {
		t.Errorf("the copy holds %s", got)
	}
}

func TestSynthRemovesTheCopiesThatNothingCalls(t *testing.T) {
	module, outdir := smallModule(t, ""), t.TempDir()
	copies := filepath.Join(outdir, "stacks", "s", "modules")
	if err := os.MkdirAll(filepath.Join(copies, "own"), 0o700); err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct {
		firewalls map[string]*vmseries.Module
		want      string
	}{
		{map[string]*vmseries.Module{"fw-a": module, "fw-b": module}, "fw-a fw-b own"},
		{map[string]*vmseries.Module{"fw-a": module}, "fw-a own"},
		{map[string]*vmseries.Module{"fw-a": nil}, "own"},
	} {
		app := cdktf.NewApp(&cdktf.AppConfig{Outdir: &outdir})
		stack := cdktf.NewTerraformStack(app, jsii.String("s"))
		for key, module := range step.firewalls {
			if _, err := vmseries.New(stack, key, valid(func(p *props, _ *nic) { p.Name, p.Module = key, module })); err != nil {
				t.Fatal(err)
			}
		}
		app.Synth()
		left, _ := filepath.Glob(copies + "/*")
		if got := strings.ReplaceAll(strings.Join(left, " "), copies+"/", ""); got != step.want {
			t.Errorf("the stack has the modules %s, want %s", got, step.want)
		}
	}
}
