package fwaas

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
)

func fromFile(t *testing.T, content string) PolicyProps {
	t.Helper()
	t.Chdir(t.TempDir())
	if err := os.WriteFile("r.csv", []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
	return PolicyProps{Rules: []Rule{{File: "r.csv"}}}
}

func TestAFileIsReadAsSpreadsheetsSaveIt(t *testing.T) {
	const clean = "name,action,protocol,source,destination_port,enabled,expires\n" +
		"web,allow,tcp,,\"80,443\",,2031-03-31\n" +
		"apps,allow,tcp,10.0.0.1 10.0.0.2,8000-8100,no,\n"
	want := []Rule{
		{Name: "web", Action: Allow, Protocol: TCP, DestinationPort: list("80", "443"), Expires: "2031-03-31"},
		{Name: "apps", Action: Allow, Protocol: TCP, Source: list("10.0.0.1", "10.0.0.2"), DestinationPort: list("8000-8100"), Enabled: new(false)},
	}
	var wide []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + strings.NewReplacer("80,443", "80,443", ",", "\t").Replace(clean))) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for name, content := range map[string]string{
		"clean":          clean,
		"Windows":        "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"Mac":            strings.ReplaceAll(clean, "\n", "\r"),
		"Unicode text":   string(wide),
		"title":          "Rules, \"final\" draft\nOwner,operations\n,,,\n\n" + clean + ",,,,,,\n# the end,,\n",
		"further cells":  "," + strings.ReplaceAll(strings.TrimSpace(clean), "\n", ",,\n,") + ",,",
		"semicolons":     "sep=;\nEXPIRES;Destination Port;Name;Action;Protocol;Source;Enabled\n31.03.2031;80,443;web;allow;tcp;ANY;\n;8000 - 8100;apps;allow;tcp;\"10.0.0.1\n10.0.0.2\";FALSE",
		"padded, ragged": "name , action , protocol , source , destination-port , enabled , expires\n web , allow , tcp , any , \"80; 443\", , 3/31/2031\napps\u00a0, allow, tcp, \"10.0.0.1, 10.0.0.2\", 8000–8100, 0\n",
	} {
		props := fromFile(t, content)
		got, _ := props.FlatRules()
		if diff := cmp.Diff(want, got); diff != "" || props.Validate() != nil {
			t.Errorf("%s: %v\n%s", name, props.Validate(), diff)
		}
	}
}

func TestFaultsInAFile(t *testing.T) {
	const header = "Name,Action,Protocol,Destination Port,Source\n"
	port := func(cell string) string { return header + `web,allow,tcp,"` + cell + `",` }
	for content, want := range map[string]string{
		port("80443"):        "r.csv:2:4: row 2, column Destination Port: 80443 is not a port, and may be a list that a spreadsheet turned",
		port("80.443"):       "turned into a number",
		port("8,04E+04"):     "turned into a number",
		port("8,080"):        "could be the port 8080 or the ports 8 and 080",
		port("1,024-65,535"): "could be the port 1024",
		port("443, 8,443"):   "could be the port 8443",
		port(";"):            "column Destination Port: the list is empty",
		port("Jan-24"):       "is not a port",

		header + "web,allow,tcp,80,443,":                    "r.csv:2:1: row 2: it has 6 cells and the header has 5",
		header + "web,allow,tcp,80":                         "row 2, column Source: the row ends before this column",
		header + "lab,deny,,,10.0.0.0 255.255.255.0":        "column Source: 10.0.0.0 255.255.255.0 could be a network with its mask",
		header + "lab,deny,,,10.0.0.0 0.0.0.255":            "could be a network with its mask",
		"lab,deny,,,10.0.0.1\n" + header + "web,allow,,,":   "r.csv:1:1: row 1: it stands above the header, which is row 2",
		header + "DMZ rules,,,,":                            "column Action: a rule needs an action",
		header + "#web,allow,,,":                            "looks like a rule that is switched off",
		header + "caf\xe9,allow,,,":                         "save the sheet as CSV UTF-8",
		header + "a,allow,,,\n\"b,allow,,,\nc,deny,,,":      "r.csv:3:1: row 3: a quote is stray",
		header + "a,allow,,,\"::1\n::2\"\n\na,deny,,,":      "r.csv:5:1: row 4, column Name: an earlier rule is called \"a\" too, and reports could not tell them apart; rename this one, or the one at row 2 of r.csv",
		"name,action,Sorce\nweb,allow,10.0.0.1":             `r.csv:1:3: row 1, column 3: unknown column "Sorce"; did you mean "source"?`,
		"name,action,\nweb,allow,10.0.0.1":                  "stands under no heading",
		"name,action,source,Source\n":                       "is there twice",
		"name,source\nweb,10.0.0.1":                         `no column "action"`,
		"name,action,enabled\nweb,allow,x":                  "neither yes nor no",
		"web,allow,tcp\n":                                   "no header is found",
		"":                                                  "no header is found",
		"name,action\n" + strings.Repeat("a,deny\n", 50001): "limit of 50000 rows",
		strings.Repeat(",", 3<<20):                          "limit of 2000000 cells",
	} {
		if got := fmt.Sprint(fromFile(t, content).Validate()); !strings.Contains(got, want) || strings.Contains(got, "\n") {
			t.Errorf("%.80q: got %s, want only %s", content, got, want)
		}
	}
}

func TestWhatIsAboutNoPacketGetsAWarning(t *testing.T) {
	props := fromFile(t, "name,action\n,\n")
	props.Expect = []Expectation{{Flow: "tcp 10.0.0.1 except 10.0.0.0/8 -> any", Verdict: Allow}}
	got := fmt.Sprint(props.Warnings())
	for _, want := range list("r.csv has a header and no rules", "its exceptions leave this flow no packet") {
		if !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestDates(t *testing.T) {
	for want, spellings := range map[string][]string{
		"2031-08-31": {
			"2031-08-31", "2031/8/31", "20310831", "31/08/2031", "8/31/31", "31.8.2031", "31-Aug-31", "31 AUGUST 2031", "Aug. 31, 2031", "August 31st, 2031",
			"Sunday, August 31, 2031", "2031-08-31 00:00:00", "2031-08-31T00:00:00Z", "8/31/2031 12:00 AM",
		},
		"2031-02-01":    {"01.02.2031", "1 Feb 2031"},
		"2031-02-02":    {"2/2/2031"},
		"could be":      {"01/02/2031", "1-2-31"},
		"count of days": {"48091"},
		"not a date":    {"2031-02-30", "never", "Aug-31", "08.31.2031"},
	} {
		for _, text := range spellings {
			if got, err := parseDate(text); !strings.Contains(fmt.Sprint(got, err), want) || (err == nil) != (got == want) {
				t.Errorf("%s: got %q (%v), want %s", text, got, err, want)
			}
		}
	}
}
