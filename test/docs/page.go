// Package docs reads the manual's Markdown, for the tests that check its examples and links and that run its tutorial.
package docs

import (
	"bytes"
	"fmt"
	"html"
	"io/fs"
	"regexp"
	"strings"
	"unicode"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// Page is what the tests need of one Markdown file.
type Page struct {
	// Path is relative to the repository's root.
	Path   string
	Blocks []Block
	// Links includes images.
	Links   []Link
	Anchors map[string]bool

	source []byte
}

// Block is a fenced code block.
type Block struct {
	Language, Text string
	// Line is the page's line on which Text starts.
	Line int
}

// Link is a link's or an image's destination, as written.
type Link struct {
	Target string
	Line   int
}

// ReadPage parses a file as GitHub Flavored Markdown.
func ReadPage(repository fs.FS, path string) (*Page, error) {
	source, err := fs.ReadFile(repository, path)
	if err != nil {
		return nil, err
	}
	page := &Page{Path: path, Anchors: map[string]bool{}, source: source}
	document := goldmark.New(goldmark.WithExtensions(extension.GFM)).Parser().Parse(text.NewReader(source))
	return page, ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering {
			page.add(node)
		}
		return ast.WalkContinue, nil
	})
}

// At returns a place in the page, in the form that editors link to.
func (p *Page) At(line int) string { return fmt.Sprintf("%s:%d", p.Path, line) }

func (p *Page) add(node ast.Node) {
	switch node := node.(type) {
	case *ast.FencedCodeBlock:
		p.Blocks = append(p.Blocks, Block{string(node.Language(p.source)), string(node.Lines().Value(p.source)), p.lineOf(node.Pos()) + 1})
	case *ast.Link:
		p.Links = append(p.Links, Link{string(node.Destination), p.lineOf(node.Pos())})
	case *ast.Image:
		p.Links = append(p.Links, Link{string(node.Destination), p.lineOf(node.Pos())})
	case *ast.Heading:
		p.addHeading(p.plainText(node))
	case *ast.HTMLBlock:
		p.addHTML(node.Lines())
	case *ast.RawHTML:
		p.addHTML(node.Segments)
	}
}

func (p *Page) lineOf(offset int) int { return 1 + bytes.Count(p.source[:offset], []byte("\n")) }

// addHeading follows GitHub: lower case, no punctuation but - and _, a hyphen for each space, and a number after a repeat.
func (p *Page) addHeading(heading string) {
	slug := strings.Map(func(r rune) rune {
		switch {
		case r == ' ', r == '-':
			return '-'
		case unicode.In(r, unicode.Letter, unicode.Mark, unicode.Nd, unicode.Pc):
			return unicode.ToLower(r)
		}
		return -1
	}, heading)
	anchor := slug
	for repeat := 1; p.Anchors[anchor]; repeat++ {
		anchor = fmt.Sprintf("%s-%d", slug, repeat)
	}
	p.Anchors[anchor] = true
}

// plainText returns what a reader sees of a node.
func (p *Page) plainText(node ast.Node) string {
	if leaf, is := node.(*ast.Text); is && leaf.IsRaw() {
		return string(leaf.Value(p.source))
	} else if is {
		return html.UnescapeString(string(util.UnescapePunctuations(leaf.Value(p.source))))
	}
	var all strings.Builder
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		all.WriteString(p.plainText(child))
	}
	return all.String()
}

var htmlAttribute = regexp.MustCompile(`\b(href|src|id|name)=["']([^"']*)["']`)

func (p *Page) addHTML(lines *text.Segments) {
	for _, line := range lines.Sliced(0, lines.Len()) {
		for _, match := range htmlAttribute.FindAllStringSubmatch(string(line.Value(p.source)), -1) {
			if attribute, value := match[1], match[2]; attribute == "href" || attribute == "src" {
				p.Links = append(p.Links, Link{value, p.lineOf(line.Start)})
			} else {
				p.Anchors[value] = true
			}
		}
	}
}
