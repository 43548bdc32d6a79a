package compat

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"regexp"
	"strconv"
	"strings"
)

var (
	reasonName    = regexp.MustCompile(`^Reason[A-Z]`)
	secretKeyName = regexp.MustCompile(`^[kK]ey[A-Z]`)
	variableName  = regexp.MustCompile(`^(QUAY_[A-Z_]+|NO_COLOR)$`)
)

// vocabulary holds the words that a program shows in no help text. It is read from the source,
// wherever in cmd and internal they stand.
type vocabulary struct {
	// promised has the reasons in use, the environment variables, and the constants that are named like Secret keys.
	promised Surface
	// present also counts every string as a Secret key, so that the current code may name its constants as it likes.
	present Surface
}

func readVocabulary(tree fs.FS) (vocabulary, error) {
	v := vocabulary{promised: Surface{}, present: Surface{}}
	for _, root := range []string{"cmd", "internal"} {
		err := fs.WalkDir(tree, root, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
				return err
			}
			return v.addFile(tree, path)
		})
		if err != nil {
			return v, err
		}
	}
	return v, nil
}

func (v vocabulary) addFile(tree fs.FS, path string) error {
	source, err := fs.ReadFile(tree, path)
	if err != nil {
		return err
	}
	file, err := parser.ParseFile(token.NewFileSet(), path, source, parser.SkipObjectResolution)
	if err != nil {
		return err
	}
	for node := range ast.Preorder(file) {
		switch node := node.(type) {
		case *ast.SelectorExpr:
			if reasonName.MatchString(node.Sel.Name) {
				v.promise("use of " + node.Sel.Name)
			}
		case *ast.ValueSpec:
			for i, value := range node.Values {
				if key := stringOf(value); key != "" && secretKeyName.MatchString(node.Names[i].Name) {
					v.promise("Secret key " + key)
				}
			}
		case *ast.BasicLit:
			text := stringOf(node)
			v.present["Secret key "+text] = ""
			if variableName.MatchString(text) {
				v.promise("environment variable " + text)
			}
		}
	}
	return nil
}

func (v vocabulary) promise(word string) { v.promised[word], v.present[word] = "", "" }

// stringOf returns "" for anything but a string literal.
func stringOf(expression ast.Expr) string {
	literal, isLiteral := expression.(*ast.BasicLit)
	if !isLiteral || literal.Kind != token.STRING {
		return ""
	}
	text, _ := strconv.Unquote(literal.Value) // the parser has checked it
	return text
}
