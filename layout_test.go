package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/standpat/standpat/internal/model/address"
)

func TestArchitectureListsEveryPackage(t *testing.T) {
	text, err := os.ReadFile("docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	packages, err := exec.Command("go", "list", "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range strings.Fields(string(packages)) {
		if _, folder, below := strings.Cut(name, "/standpat/"); below && !strings.Contains(string(text), "`"+folder+"`") {
			t.Errorf("docs/architecture.md does not say what %s is for", folder)
		}
	}
}

func TestInternalHasFewFolders(t *testing.T) {
	if folders, err := os.ReadDir("internal"); err != nil || len(folders) > 12 {
		t.Errorf("internal has %d folders, and may have 12: %v", len(folders), err)
	}
}

// An engine that singles out one kind treats the next kind differently without anyone deciding so.
func TestEnginesNameNoCloud(t *testing.T) {
	names := map[string]bool{}
	for _, info := range address.Kinds() {
		names[strings.ReplaceAll(string(info.Kind), "-", "")], names[string(info.Platform)] = true, true
	}
	cloudType := regexp.MustCompile(`\b(google|openstack|opennebula)_[a-z]`)
	for _, engine := range []string{"guard", "rollout", "adopt", "report", "deploy", "cli"} {
		files, _ := filepath.Glob("internal/" + engine + "/*.go")
		if len(files) == 0 {
			t.Fatalf("internal/%s has no source", engine)
		}
		for _, name := range files {
			if strings.HasSuffix(name, "_test.go") {
				continue
			}
			positions := token.NewFileSet()
			file, err := parser.ParseFile(positions, name, nil, 0)
			if err != nil {
				t.Fatal(err)
			}
			for node := range ast.Preorder(file) {
				if literal, ok := node.(*ast.BasicLit); ok && cloudType.MatchString(literal.Value) {
					t.Errorf("%s names a resource type; move that to internal/platform", positions.Position(node.Pos()))
				}
				if name := fromAddress(node); names[strings.ToLower(name)] || isCloudType(name) {
					t.Errorf("%s names address.%s; move that to internal/platform, or to the table of kinds", positions.Position(node.Pos()), name)
				}
			}
		}
	}
}

// fromAddress returns NAME for the expression address.NAME, and "" for any other node.
func fromAddress(node ast.Node) string {
	if selector, ok := node.(*ast.SelectorExpr); ok {
		if from, ok := selector.X.(*ast.Ident); ok && from.Name == "address" {
			return selector.Sel.Name
		}
	}
	return ""
}

// Terraform's own two types belong to no cloud.
func isCloudType(name string) bool {
	return strings.HasPrefix(name, "Type") && name != "TypeData" && name != "TypeNull"
}
