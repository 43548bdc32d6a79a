package docs

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEveryLinkResolves(t *testing.T) {
	report(t, brokenLinks(checkout, manual(t, checkout)))
}

func TestTheREADMELinksToEveryPage(t *testing.T) {
	report(t, unlistedPages(manual(t, checkout)))
}

// ownFile matches the address of one of this repository's files on GitHub.
var ownFile = regexp.MustCompile(`^https://(?:github\.com/conclusionxforce/quay-config-operator/(?:blob|tree|raw)|raw\.githubusercontent\.com/conclusionxforce/quay-config-operator)/main/`)

// resolve returns the file and the anchor that a link leads to. The file is empty if it is on another site.
func resolve(from *Page, link Link) (file, anchor string, err error) {
	target, err := url.Parse(ownFile.ReplaceAllString(link.Target, "/"))
	switch {
	case err != nil, target.Scheme != "", target.Host != "":
		return "", "", err
	case link.Target == "":
		return "", "", errors.New("the link is empty")
	case target.Path == "":
		return from.Path, target.Fragment, nil
	case path.IsAbs(target.Path):
		return path.Join(".", target.Path), target.Fragment, nil
	}
	return path.Join(path.Dir(from.Path), target.Path), target.Fragment, nil
}

func brokenLinks(repository fs.FS, pages []*Page) (faults []string) {
	targets := linkTargets{repository, map[string]*Page{}}
	for _, page := range pages {
		for _, link := range page.Links {
			file, anchor, err := resolve(page, link)
			if file != "" {
				err = targets.find(file, anchor)
			}
			if err != nil {
				faults = append(faults, fmt.Sprintf("%s: link to %q: %v", page.At(link.Line), link.Target, err))
			}
		}
	}
	return faults
}

// linkTargets parses each page once.
type linkTargets struct {
	repository fs.FS
	pages      map[string]*Page
}

func (l linkTargets) find(file, anchor string) (err error) {
	if !fs.ValidPath(file) {
		return errors.New("it leads out of the repository")
	}
	if _, err := fs.Stat(l.repository, file); err != nil {
		return fmt.Errorf("there is no file %s", file)
	}
	if anchor == "" {
		return nil
	}
	if path.Ext(file) != ".md" {
		return l.findLine(file, anchor)
	}
	if l.pages[file] == nil {
		if l.pages[file], err = ReadPage(l.repository, file); err != nil {
			return err
		}
	}
	if !l.pages[file].Anchors[anchor] {
		return fmt.Errorf("%s has no heading with that anchor", file)
	}
	return nil
}

var lineAnchor = regexp.MustCompile(`^(?:L[0-9]+-)?L([0-9]+)$`)

func (l linkTargets) findLine(file, anchor string) error {
	match := lineAnchor.FindStringSubmatch(anchor)
	if match == nil {
		return fmt.Errorf("%s is not Markdown, so it has only anchors such as L10", file)
	}
	content, err := fs.ReadFile(l.repository, file)
	if line, _ := strconv.Atoi(match[1]); err == nil && line > len(slices.Collect(strings.Lines(string(content)))) {
		return fmt.Errorf("%s has no line %d", file, line)
	}
	return err
}

func unlistedPages(pages []*Page) (faults []string) {
	readme, listed := pages[0], map[string]bool{}
	for _, link := range readme.Links {
		file, _, _ := resolve(readme, link) // brokenLinks reports the error.
		listed[file] = true
	}
	for _, page := range pages[1:] {
		if strings.HasPrefix(page.Path, "docs/") && !listed[page.Path] {
			faults = append(faults, page.At(1)+": README.md does not link to this page")
		}
	}
	return faults
}

func TestTheLinkCheckFindsWhatIsBrokenAndNothingElse(t *testing.T) {
	const site = "https://github.com/conclusionxforce/quay-config-operator/blob/main/"
	tests := []struct{ name, text, fault string }{
		{"a page and its heading", "[a](b.md) [a](b.md#set-up) [a](#title) [a](../README.md) [a](/docs/b.md)", ""},
		{"a file, a line and a directory", "[a](../main.go) [a](../main.go#L1-L2) [a](../docs/) ![a](chart%201.svg)", ""},
		{"another site", "[a](https://example.com/gone.md#gone) [a](mailto:a@example.com)", ""},
		{"code is not a link", "'[a](gone.md)'\n\n'''md\n[a](gone.md)\n'''", ""},
		{"an anchor in HTML", `<a id="old"></a> [a](#old)`, ""},
		{"a missing page", "text\n[a](gone.md)", `^docs/a.md:4: .*no file docs/gone.md`},
		{"a missing heading", "[a](b.md#gone)", `^docs/a.md:3: .*docs/b.md has no heading`},
		{"a missing heading of the same page", "[a](#set-up)", `^docs/a.md:3: .*docs/a.md has no heading`},
		{"a comment in code is not a heading", "[a](b.md#comment)", `^docs/a.md:3: .*no heading`},
		{"a missing image", "![a](gone.svg)", `^docs/a.md:3: .*no file docs/gone.svg`},
		{"a missing image in HTML", "<p>\n<img src=\"gone.svg\">\n</p>", `^docs/a.md:4: .*no file docs/gone.svg`},
		{"a link in a table", "| a |\n|---|\n| b |\n| [a](gone.md) |", `^docs/a.md:6: .*no file`},
		{"a link by reference", "[a][b]\n\n[b]: gone.md", `^docs/a.md:3: .*no file`},
		{"a missing line", "[a](../main.go#L3)", `^docs/a.md:3: .*main.go has no line 3`},
		{"a heading of a source file", "[a](../main.go#main)", `^docs/a.md:3: .*not Markdown`},
		{"a way out of the repository", "[a](../../notes.md)", `^docs/a.md:3: .*out of the repository`},
		{"a missing file on GitHub", "[a](" + site + "main.go) [a](" + site + "gone.go)", `^docs/a.md:3: .*no file gone.go`},
		{"an empty link", "[a]()", `^docs/a.md:3: .*empty`},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			repository := repositoryOf(map[string]string{
				"docs/a.md": "# Title\n\n" + test.text + "\n", "docs/b.md": "## Set up\n\n'''sh\n# comment\n'''\n",
				"docs/chart 1.svg": "", "main.go": "package main\nfunc main() {}\n",
			})
			assertFault(t, test.fault, brokenLinks(repository, manual(t, repository)))
		})
	}
}

func TestAnchorsAreMadeAsOnGitHub(t *testing.T) {
	headings := []struct{ text, anchor string }{
		{"The manager’s flags", "the-managers-flags"},
		{"2. Run 'kubectl quay plan -f <dir>'", "2-run-kubectl-quay-plan--f-dir"},
		{"'mode: Reference' &amp; *more*", "mode-reference--more"},
		{`OWNER\_ID and [Café](b.md)?`, "owner_id-and-café"},
		{"Limits", "limits"},
		{"Limits", "limits-1"},
		{"Limits", "limits-2"},
	}
	var text string
	want := map[string]bool{}
	for _, heading := range headings {
		text += "## " + heading.text + "\n"
		want[heading.anchor] = true
	}
	assert.Equal(t, want, manual(t, repositoryOf(map[string]string{"README.md": text}))[0].Anchors)
}

func TestAPageThatTheREADMELeavesOutIsFound(t *testing.T) {
	repository := repositoryOf(map[string]string{"README.md": "[a](docs/a.md#title)", "docs/a.md": "# Title\n[b](b.md)", "docs/b.md": ""})
	assertFault(t, `^docs/b.md:1: README.md does not link`, unlistedPages(manual(t, repository)))
}
