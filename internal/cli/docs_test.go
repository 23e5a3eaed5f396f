package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/standpat/standpat/config"
	"github.com/standpat/standpat/internal/platform"
)

var (
	codeBlocks  = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```")
	inlineCode  = regexp.MustCompile("`(standpat [^`]*)`")
	links       = regexp.MustCompile(`\]\(([\w./-]+)(#[\w-]*)?\)`)
	invocations = regexp.MustCompile(`(?m)(?:^\s*|[$|&-] |run: )(?:\S*/)?standpat ((?:'[^']*'|"[^"]*"|[^\n|&;#<>])+(?:[<>].*)?)`)
	words       = regexp.MustCompile(`'[^']*'|"[^"]*"|\S+`)
	topLevelKey = regexp.MustCompile(`(?m)^(version|backend|require_guard|retire|accept|vmseries|oneflow|fwaas):`)
)

// TestDocs holds the manual to the program: its configs load and give its diagrams, its programs compile, its commands parse and its links lead somewhere.
func TestDocs(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	for _, page := range append(pages, "../../README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		var env *config.Environment
		for _, block := range codeBlocks.FindAllStringSubmatch(string(text), -1) {
			switch language, code := block[1], block[2]; {
			case language == "yaml" && topLevelKey.MatchString(code):
				env = checkConfig(t, page, code)
			case language == "mermaid" && env != nil:
				if drawn := platform.Diagram(env); code != drawn {
					t.Errorf("%s has a diagram that is not that of the config before it:\n%s", page, drawn)
				}
			case language == "go" && strings.HasPrefix(code, "package main"):
				checkProgram(t, page, code)
			case language == "sh" || language == "console" || language == "yaml":
				checkCommands(t, page, code)
			}
		}
		for _, span := range inlineCode.FindAllStringSubmatch(string(text), -1) {
			checkCommands(t, page, span[1])
		}
		for _, link := range links.FindAllStringSubmatch(string(text), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), link[1])); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}

func checkConfig(t *testing.T, page, code string) *config.Environment {
	t.Helper()
	if !regexp.MustCompile(`(?m)^version:`).MatchString(code) {
		code += "version: 1\n"
	}
	file := filepath.Join(t.TempDir(), "dev.yaml")
	if err := os.WriteFile(file, []byte(code), 0o666); err != nil {
		t.Fatal(err)
	}
	env, err := config.Load(file)
	if err != nil {
		t.Errorf("%s has a config that does not load:\n%s\n%v", page, code, err)
	}
	return env
}

func checkProgram(t *testing.T, page, code string) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "main.go")
	if err := os.WriteFile(file, []byte(code), 0o666); err != nil {
		t.Fatal(err)
	}
	if out, err := exec.Command("go", "vet", file).CombinedOutput(); err != nil {
		t.Errorf("%s has a program that does not compile: %v\n%s", page, err, out)
	}
}

func checkCommands(t *testing.T, source, code string) {
	t.Helper()
	for _, invocation := range invocations.FindAllStringSubmatch(code, -1) {
		cmd, args, err := rootCommand().Find(words.FindAllString(invocation[1], -1))
		if err == nil {
			cmd.InitDefaultVersionFlag()
			cmd.InitDefaultHelpFlag()
			err = cmd.ParseFlags(args)
		}
		if err != nil && !strings.HasPrefix(invocation[1], "completion") {
			t.Errorf("%s: standpat %s: %v", source, invocation[1], err)
		}
	}
}
