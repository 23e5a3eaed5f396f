package config_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/standpat/standpat/config"
)

const soundHub = `version: 1
vmseries:
  project: acme-hub
  region: us-east1
  networks:
    mgmt:
      cidr: 10.0.0.0/28
      internet: true
      allow: {admins: {source: 198.51.100.0/24, protocol: tcp, ports: [22, 443]}}
    untrust:
      cidr: 10.0.1.0/28
      allow: {clients: {source: 0.0.0.0/0}}
    trust:
      cidr: 10.0.2.0/28
      allow: {spokes: {source: 172.20.0.0/16}}
      routes: {default: {destination: 0.0.0.0/0, via: outbound}}
    shop: {cidr: 172.20.1.0/24, hub: trust}
    tax: {cidr: 172.20.2.0/24, hub: trust}
  load_balancers:
    inbound: {type: external, fleet: edge}
    outbound: {type: internal, fleet: edge, subnetwork: trust, ip: 10.0.2.10}
  service_accounts:
    edge-firewall: {}
  fleets:
    edge:
      service_account: edge-firewall
      bootstrap_options: {mgmt-interface-swap: enable}
      bootstrap: {bucket: acme-boot, files: boot, values: {spokes: 172.20.0.0/16, hash: {secret: hash}}}
      network_interfaces:
        - {subnetwork: untrust}
        - {subnetwork: mgmt, create_public_ip: true}
        - {subnetwork: trust}
      firewalls:
        fw-a: {zone: us-east1-b, private_ips: [10.0.1.2, 10.0.0.2, 10.0.2.2]}
        fw-b: {zone: us-east1-c}
`

const (
	templateFile  = "boot/config/bootstrap.xml.tmpl"
	soundTemplate = "<config>\n  <a>${spokes} ${hash} ${gateways.trust} ${private_ips.2}</a>\n  <b>${load_balancers.inbound} $${kept} $5</b>\n</config>\n"
)

// findings loads the hub with some text replaced and some files added, and returns its errors or its warnings.
func findings(t *testing.T, oldNew []string, files ...string) string {
	t.Helper()
	for i := 0; i < len(oldNew); i += 2 {
		if !strings.Contains(soundHub, oldNew[i]) {
			t.Fatalf("the hub has no %q", oldNew[i])
		}
	}
	inFolder(t, append([]string{"e.yaml", strings.NewReplacer(oldNew...).Replace(soundHub), templateFile, soundTemplate}, files...)...)
	env, err := config.Load("e.yaml")
	if err != nil {
		return err.Error()
	}
	return strings.Join(env.Warnings, "\n")
}

// wantOne requires a single finding, with a remedy, at a place such as e.yaml:7.
func wantOne(t *testing.T, got, place, text string) {
	t.Helper()
	isWarning := strings.HasPrefix(text, "warning: ")
	form := regexp.MustCompile(`^` + regexp.QuoteMeta(place) + `:\d+: .*; .*$`)
	if !form.MatchString(got) || !strings.Contains(got, strings.TrimPrefix(text, "warning: ")) || strings.Contains(got, "warning: ") != isWarning {
		t.Errorf("got:\n%s\nwant only one at %s, with %q", got, place, text)
	}
}

func TestEachMistakeInAHubIsOneFinding(t *testing.T) {
	const (
		shop     = "shop: {cidr: 172.20.1.0/24, hub: trust"
		admins   = "source: 198.51.100.0/24, protocol: tcp, ports: [22, 443]"
		outbound = "subnetwork: trust, ip: 10.0.2.10"
		route    = "via: outbound"
		westShop = "shop: {subnetworks: {west: {cidr: 172.20.1.0/24, region: us-west1}}, hub: trust"
		open     = "warning: opens the firewalls' management interface to the internet"
	)
	edit := func(oldNew ...string) []string { return oldNew }
	for name, c := range map[string]struct {
		edit []string
		line int // 0 if there is nothing to find
		says string
	}{
		"none": {},

		"export_routes without a hub":        {edit(shop, "shop: {cidr: 172.20.1.0/24, export_routes: true"), 17, "only a spoke has a hub"},
		"a global external probe":            {edit("type: external", "type: external, probe: {global: true}"), 20, "only a regional health check"},
		"reserve_ip without an ip":           {edit(outbound, "subnetwork: trust, import: {reserve_ip: true}"), 21, "set that to the address that it has"},
		"reserve_ips where none is reserved": {edit("us-east1-c}", "us-east1-c, import: {reserve_ips: [192.0.2.9]}}"), 35, "interface 0 reserves no public address"},
		"probes that nothing lets in":        {edit(outbound, outbound+", probe: {allowed_elsewhere: true}"), 21, "warning: no allow rule here lets the probes in"},
		"probes that a rule lets in":         {edit: edit("type: external", "type: external, probe: {allowed_elsewhere: true}")},

		"two spokes overlap":           {edit("172.20.2.0/24", "172.20.1.128/25"), 18, "overlaps 172.20.1.0/24 of the subnetwork shop"},
		"a spoke overlaps its hub":     {edit("172.20.2.0/24", "10.0.2.0/24"), 18, "overlaps 10.0.2.0/28 of the subnetwork trust"},
		"two subnetworks overlap":      {edit(shop, shop+", subnetworks: {db: {cidr: 172.20.1.0/25}}"), 17, "overlaps 172.20.1.0/24"},
		"two interfaces overlap":       {edit("cidr: 10.0.1.0/28", "cidr: 10.0.0.0/23"), 7, "a firewall has an interface in both"},
		"a spoke overlaps the outside": {edit("172.20.2.0/24", "10.0.1.0/24", "source: 172.20.0.0/16", "source: [172.20.0.0/16, 10.0.0.0/8]"), 18, "warning: by different interfaces"},
		"networks that never meet":     {edit: edit("172.20.2.0/24, hub: trust", "172.20.1.0/24")},
		"host bits":                    {edit("172.20.2.0/24", "172.20.2.1/24"), 18, "write 172.20.2.0/24"},
		"a range that Google keeps":    {edit("172.20.2.0/24", "169.254.0.0/24"), 18, "Google allows no subnetwork"},
		"a range that is too small":    {edit("cidr: 10.0.0.0/28", "cidr: 10.0.0.0/29", "fw-b: {", "c: &z {zone: us-east1-b}\n        d: *z\n        e: *z\n        fw-b: {"), 7, "room for 4 addresses"},

		"a firewall outside":           {edit("10.0.2.2]", "10.0.3.2]"), 34, "10.0.3.2 is outside the subnetwork trust"},
		"a firewall on the gateway":    {edit("10.0.2.2]", "10.0.2.1]"), 34, "Google keeps 10.0.2.1"},
		"a balancer outside":           {edit("10.0.2.10", "10.0.2.16"), 21, "outside the subnetwork trust"},
		"a balancer that may take one": {edit(", ip: 10.0.2.10", ""), 21, "warning: could pick 10.0.2.2"},
		"a balancer at the end":        {edit("10.0.2.10", "10.0.2.14"), 21, "Google keeps 10.0.2.14"},
		"a balancer on a firewall":     {edit("10.0.2.10", "10.0.2.2"), 21, "already used by firewall/fw-a"},
		"two firewalls on one":         {edit("us-east1-c}", `us-east1-c, private_ips: ["", "", 10.0.2.2]}`), 35, "already used by firewall/fw-a"},
		"an alias range outside":       {edit("- {subnetwork: trust}", "- {subnetwork: trust, alias_ip_ranges: [{ip_cidr_range: 10.9.0.0/30}]}", "        fw-b: {zone: us-east1-c}\n", ""), 32, "outside the subnetwork trust"},

		"a balancer with no interface": {edit(outbound, "subnetwork: shop"), 21, "firewall/fw-a has no interface in the network of shop"},
		"a balancer in another region": {edit(outbound, "subnetwork: far", "      routes: {default: {destination: 0.0.0.0/0, via: outbound}}", "      subnetworks: {far: {cidr: 10.0.3.0/28, region: us-west1}}"), 21, "the fleet has no interface there"},
		"a balancer with no fleet":     {edit("external, fleet: edge", "external, fleet: egde"), 20, `did you mean "edge"?`},
		"a balancer on management":     {edit(outbound, "subnetwork: mgmt, ip: 10.0.0.10", "      routes: {default: {destination: 0.0.0.0/0, via: outbound}}\n", "\n", ", hub: trust", ""), 21, "warning: on which the firewalls are managed"},
		"a misspelt account":           {edit("service_account: edge-firewall", "service_account: edge-firewal"), 26, `did you mean "edge-firewall"?`},
		"a misspelt subnetwork":        {edit("{subnetwork: mgmt,", "{subnetwork: mgtm,"), 31, `warning: did you mean "mgmt"?`},

		"a spoke with the internet":      {edit(shop, shop+", internet: true"), 17, "would bypass the firewalls"},
		"a spoke that is kept elsewhere": {edit(shop, shop+", existing: true"), 17, "warning: bypasses the firewalls"},
		"a spoke that is imported":       {edit(shop, shop+", import: {}"), 17, "warning: bypasses the firewalls"},
		"a spoke with its own way":       {edit(shop, shop+", routes: {own: {destination: 0.0.0.0/1, via: 172.20.1.9}}"), 17, "warning: bypasses the firewalls"},
		"a spoke of the wrong hub":       {edit(shop, "shop: {cidr: 172.20.1.0/24, hub: untrust"), 17, "warning: none of its traffic passes the firewalls"},
		"a spoke of a spoke":             {edit("2.0/24, hub: trust", "2.0/24, hub: shop"), 18, "routes pass only one peering"},
		"the internet outranks a route":  {edit(route+"}}", route+", priority: 1000}}\n      internet: true"), 16, "would bypass the firewalls"},
		"only tagged VMs are inspected":  {edit(route+"}}", route+", tags: web}}\n      internet: true", ", hub: trust", "", "source: 172.20.0.0/16", "source: 10.0.2.0/28"), 16, "warning: bypasses the firewalls"},

		"a next hop for all protocols":    {edit(outbound, outbound+", protocol: all"), 16, "would drop every packet"},
		"the same by its address":         {edit(outbound, outbound+", protocol: all", route, "via: 10.0.2.10"), 16, "would drop every packet"},
		"a next hop with a shared IP":     {edit(outbound+"}", outbound+"}\n    udp: {type: internal, fleet: edge, protocol: udp, "+outbound+"}"), 22, "is also that of load_balancers.outbound"},
		"an external next hop":            {edit(route, "via: inbound"), 16, "only to an internal load balancer"},
		"a spoke in another region":       {edit(shop, westShop), 16, "would drop the packets of the subnetwork west"},
		"the same with global access":     {edit: edit(shop, westShop, outbound, outbound+", global_access: true")},
		"tags in another region":          {edit(shop, westShop+", routes: {out: {destination: 0.0.0.0/0, via: outbound, tags: web}}", "      routes: {default: {destination: 0.0.0.0/0, via: outbound}}", ""), 17, "has no subnetwork, so it would drop every packet"},
		"a tagged route in the hub":       {edit(route+"}", route+"}, web: {destination: 10.0.0.0/8, tags: web, "+route+"}", "source: 172.20.0.0/16", "source: [172.20.0.0/16, 10.0.2.0/28]"), 16, "warning: does not reach the spokes"},
		"a route into a spoke":            {edit("destination: 0.0.0.0/0", "destination: 172.20.1.0/25"), 16, "no route to the subnetwork shop"},
		"a spoke that is not let in":      {edit("172.20.2.0/24", "172.21.2.0/24"), 18, "warning: no allow rule of network/trust lets 172.21.2.0/24 in"},
		"a peer without the spokes' tag":  {edit("172.20.0.0/16}}", "172.20.0.0/16, target_tags: edge}}", "fw-a: {", "fw-a: {tags: [edge], "), 35, "warning: tags that this firewall lacks"},
		"a peer without the clients' tag": {edit("0.0.0.0/0}}", "0.0.0.0/0, target_tags: edge}}", "fw-a: {", "fw-a: {tags: [edge], "), 35, "warning: tags that this firewall lacks"},
		"clients that are not let in":     {edit("allow: {clients: {source: 0.0.0.0/0}}", ""), 20, "warning: drops every client's packets"},
		"a bucket that is out of reach":   {edit("mgmt, create_public_ip: true", "mgmt"), 31, "warning: boots without them"},

		"management open":               {edit(admins, "source: 0.0.0.0/0"), 9, open},
		"management open by halves":     {edit(admins, "source: [10.0.0.0/8, 128.0.0.0/1], protocol: 6, ports: 400-500"), 9, open},
		"management open to IPv6":       {edit(admins, `source: "::/0", protocol: tcp, ports: 22`), 9, open},
		"management open to ping":       {edit: edit(admins, "source: 0.0.0.0/0, protocol: icmp")},
		"management open to the inside": {edit: edit(admins, "source: 10.0.0.0/8")},
		"other VMs open":                {edit: edit(admins, "source: 0.0.0.0/0, target_tags: bastion")},

		"a secret in clear":      {edit("{secret: hash}", "$5$salt$digest"), 28, "warning: looks like a secret"},
		"files with no account":  {edit("      service_account: edge-firewall\n", "\n"), 28, "reads its files as its service account"},
		"a bucket's name":        {edit("acme-boot", "Acme_Boot"), 28, "cannot name the bucket"},
		"no such folder":         {edit("files: boot", "files: boots"), 28, "boots cannot be read"},
		"a file for a folder":    {edit("files: boot", "files: "+templateFile), 28, "name a folder"},
		"an option of two lines": {edit("{mgmt-interface-swap: enable}", `{mgmt-interface-swap: enable, hostname: "a\ndgname=b"}`), 27, "one line for each option"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := findings(t, c.edit); c.line > 0 {
				wantOne(t, got, fmt.Sprint("e.yaml:", c.line), c.says)
			} else if got != "" {
				t.Errorf("want nothing, got:\n%s", got)
			}
		})
	}
}

func TestBootstrapFilesAsPeopleSaveThem(t *testing.T) {
	const secret, atKey = "hunter2", "e.yaml:28"
	for name, c := range map[string]struct{ file, text, place, says string }{
		"a byte order mark and CRLF": {file: templateFile, text: "\uFEFF" + strings.ReplaceAll(soundTemplate, "\n", "\r\n")},
		"a declared encoding":        {file: templateFile, text: `<?xml version="1.0" encoding="ISO-8859-1"?>` + soundTemplate},
		"what a Mac leaves":          {file: "boot/.DS_Store", text: "\x00"},
		"what Windows leaves":        {file: "boot/config/Thumbs.db", text: "\x00"},
		"an editor's backup":         {file: templateFile + "~", text: "${old}"},
		"a script with variables":    {file: "boot/plugins/run.sh", text: "echo ${HOME} ${"},

		"an unknown value":  {templateFile, "<a>\r\n" + secret + " ${spoke}</a>", templateFile + ":2", `did you mean "spokes"?`},
		"an unknown key":    {templateFile, "<a>${load_balancers.outbund}</a>", templateFile + ":1", `did you mean "load_balancers.outbound"?`},
		"an expression":     {templateFile, `<a>${file("` + secret + `")}</a>`, templateFile + ":1", "not followed by a name and a }"},
		"no .tmpl":          {"boot/content/a.txt", secret + "\n${spokes}", "boot/content/a.txt:2", "warning: end its name in .tmpl"},
		"malformed XML":     {templateFile, "<a>\n<" + secret + "></a>", templateFile + ":2", "warning: not well-formed"},
		"UTF-16":            {templateFile, "\xff\xfe<\x00a\x00", atKey, "saved as UTF-16"},
		"Latin-1":           {templateFile, "<a>caf\xe9</a>", atKey, "not text in UTF-8"},
		"empty":             {"boot/license/authcodes", "", atKey, "is empty"},
		"saved by Notepad":  {"boot/license/authcodes.txt", secret, atKey, "name it license/authcodes"},
		"outside config":    {"boot/bootstrap.xml", "<a/>", atKey, "move it into config"},
		"its own init-cfg":  {"boot/config/init-cfg.txt", "vm-auth-key=" + secret, atKey, "made from bootstrap_options"},
		"file and template": {"boot/config/bootstrap.xml", "<a/>", atKey, "would overwrite config/bootstrap.xml"},
		"a content update":  {"boot/content/panupv2", strings.Repeat("x", 8<<20), atKey, "limit of 100 files and 8 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			got := findings(t, nil, c.file, c.text)
			if c.place != "" {
				wantOne(t, got, c.place, c.says)
			} else if got != "" {
				t.Errorf("want nothing, got:\n%s", got)
			}
			if strings.Contains(got, secret) {
				t.Errorf("this quotes the file: %s", got)
			}
		})
	}
}

func TestBootstrapFilesOfAllFirewallsAreLimitedTogether(t *testing.T) {
	inFolder(t, "e.yaml", soundHub+many(1000, "        f#: {zone: us-east1-b}"), templateFile, "")
	if err := os.Truncate(templateFile, 8<<20); err != nil {
		t.Fatal(err)
	}
	_, err := config.Load("e.yaml")
	wantOne(t, fmt.Sprint(err), "e.yaml:28", "limit of 64 MiB together")
}
