package main

import (
	"bytes"
	"fmt"
	"html"
	"math"
)

const (
	operatorColor   = "#0b6bcb"
	comparisonColor = "#9aa4af"
	targetColor     = "#b3261e"
	textColor       = "#1f2328"
	gridColor       = "#e3e7eb"
)

type canvas struct{ bytes.Buffer }

func (c *canvas) element(format string, args ...any) { fmt.Fprintf(c, format+"\n", args...) }

func (c *canvas) text(x, y float64, anchor, color, text string) {
	c.element(`<text x="%.1f" y="%.1f" text-anchor="%s" fill="%s">%s</text>`, x, y, anchor, color, html.EscapeString(text))
}

func (c *canvas) title(x, y float64, text string) {
	c.element(`<text x="%.1f" y="%.1f" font-size="15" font-weight="bold" fill="%s">%s</text>`, x, y, textColor, html.EscapeString(text))
}

func (c *canvas) bar(x, y, width float64, color string) {
	c.element(`<rect x="%.1f" y="%.1f" width="%.1f" height="14" fill="%s"/>`, x, y, width, color)
}

// svg draws the request counts, and below them the fleet's rollout.
func (r *report) svg() []byte {
	c := &canvas{}
	c.element(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 860 570" width="860" height="570" font-family="Helvetica, Arial, sans-serif" font-size="13">`)
	c.element(`<title>Requests to Quay, and the progress and memory of a rollout</title>`)
	c.element(`<rect width="860" height="570" fill="#fff"/>`)
	c.requestBars(r.requests)

	var ready, resident []point
	for _, s := range r.rollout.samples {
		ready, resident = append(ready, point{s.seconds, s.ready}), append(resident, point{s.seconds, s.resident})
	}
	count, floor := float64(len(r.rollout.orgs)), r.rollout.floor.Seconds()
	end := max(ready[len(ready)-1].x, floor)

	p := c.plot(60, "Organizations Ready in a rollout", end, count)
	p.line([]point{{0, 0}, {floor, count}}, comparisonColor, true)
	p.line(ready, operatorColor, false)
	at := p.place(point{0.65 * floor, 0.65 * count})
	c.text(at.x-12, at.y, "end", textColor, "The floor")

	p = c.plot(490, "Resident memory meanwhile, MiB", end, 1.1*max(memoryTarget, r.rollout.cost.peak))
	p.line([]point{{0, memoryTarget}, {p.max.x, memoryTarget}}, targetColor, true)
	p.line(resident, operatorColor, false)
	at = p.place(point{0, memoryTarget})
	c.text(at.x+6, at.y-6, "start", targetColor, "Target")

	c.element(`</svg>`)
	return c.Bytes()
}

func (c *canvas) requestBars(counts []requestCount) {
	const left, width = 250, 540
	c.title(20, 28, "Requests to Quay for one organization")
	c.bar(560, 16, 14, comparisonColor)
	c.text(580, 28, "start", textColor, "Ansible role")
	c.bar(690, 16, 14, operatorColor)
	c.text(710, 28, "start", textColor, "This operator")
	var longest float64
	for _, count := range counts {
		longest = max(longest, count.ansible, count.sent)
	}
	for i, count := range counts {
		top := 50 + 220*float64(i)/float64(len(counts))
		c.text(left-10, top+20, "end", textColor, count.name)
		bar := func(y, requests float64, color string) {
			c.bar(left, y, width*requests/longest, color)
			c.text(left+width*requests/longest+6, y+12, "start", textColor, fmt.Sprintf("%.0f", requests))
		}
		bar(top, count.ansible, comparisonColor)
		bar(top+16, count.sent, operatorColor)
	}
}

type point struct{ x, y float64 }

// plot is a pair of axes from zero, with seconds along the bottom.
type plot struct {
	*canvas
	left float64
	max  point
}

func (c *canvas) plot(left float64, title string, seconds, highest float64) plot {
	step := point{tickStep(seconds), tickStep(highest)}
	p := plot{c, left, point{math.Ceil(seconds/step.x) * step.x, math.Ceil(highest/step.y) * step.y}}
	c.title(left-40, 296, title)
	for y := 0.0; y <= p.max.y; y += step.y {
		at := p.place(point{0, y})
		c.element(`<path d="M%.1f %.1fH%.1f" stroke="%s"/>`, at.x, at.y, p.place(p.max).x, gridColor)
		c.text(at.x-8, at.y+4, "end", textColor, fmt.Sprint(y))
	}
	for x := 0.0; x <= p.max.x; x += step.x {
		at := p.place(point{x, 0})
		c.text(at.x, at.y+18, "middle", textColor, fmt.Sprint(x))
	}
	at := p.place(point{p.max.x / 2, 0})
	c.text(at.x, at.y+38, "middle", textColor, "Seconds")
	return p
}

func (p plot) place(value point) point {
	const width, bottom, height = 340, 520, 200
	return point{p.left + width*value.x/p.max.x, bottom - height*value.y/p.max.y}
}

func (p plot) line(values []point, color string, dashed bool) {
	var points bytes.Buffer
	for _, value := range values {
		at := p.place(value)
		fmt.Fprintf(&points, "%.1f,%.1f ", at.x, at.y)
	}
	dashes := "none"
	if dashed {
		dashes = "6 4"
	}
	p.element(`<polyline points="%s" fill="none" stroke="%s" stroke-width="2" stroke-dasharray="%s"/>`, bytes.TrimSpace(points.Bytes()), color, dashes)
}

// tickStep returns a round, whole step that covers an axis in at most seven.
func tickStep(highest float64) float64 {
	for magnitude := 1.0; ; magnitude *= 10 {
		for _, digit := range []float64{1, 2, 5} {
			if highest <= 7*digit*magnitude {
				return digit * magnitude
			}
		}
	}
}
