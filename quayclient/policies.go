package quayclient

import (
	"context"
	"encoding/json"
	"net/http"
	"strconv"
)

// The methods of a PrunePolicy.
const (
	PruneByTagCount = "number_of_tags"
	PruneByAge      = "creation_date"
)

const (
	prunePolicies        = "/autoprunepolicy/"
	immutabilityPolicies = "/immutabilitypolicy/"
)

// PrunePolicy has Quay delete tags. It needs FEATURE_AUTO_PRUNE.
type PrunePolicy struct {
	// ID is chosen by Quay.
	ID     string
	Method string
	// Value is a count such as "10" for PruneByTagCount, and an age such as "7d" for PruneByAge.
	Value string
	// TagPattern is a regular expression; without one the policy covers every tag.
	TagPattern string
	// TagPatternMatches chooses the tags that match the pattern; false chooses all the others.
	TagPatternMatches bool
}

// ImmutabilityPolicy keeps tags from changing. It needs Quay 3.17 and FEATURE_IMMUTABLE_TAGS.
type ImmutabilityPolicy struct {
	// ID is chosen by Quay.
	ID         string
	TagPattern string
	// TagPatternMatches chooses the tags that match the pattern; false chooses all the others.
	TagPatternMatches bool
}

type policyID struct {
	UUID string `json:"uuid"`
}

func (p policyID) complete() bool { return p.UUID != "" }

type policyReply struct {
	policyID
	Method     string      `json:"method"`
	Value      looseString `json:"value"`
	TagPattern string      `json:"tagPattern"`
	Matches    *bool       `json:"tagPatternMatches"`
}

func (r policyReply) matches() bool { return r.Matches == nil || *r.Matches }

type policyBody struct {
	Method     string          `json:"method,omitempty"`
	Value      json.RawMessage `json:"value,omitempty"`
	TagPattern string          `json:"tagPattern,omitempty"`
	Matches    bool            `json:"tagPatternMatches"`
}

// policyRequest addresses the organization's policies if repo is empty, and else the repository's.
func policyRequest(method, org, repo, subRoute string, args ...string) request {
	if repo == "" {
		return request{method: method, route: orgRoute + subRoute, args: append([]string{org}, args...)}
	}
	return request{method: method, route: repoRoute + subRoute, args: append([]string{org, repo}, args...)}
}

// ListPrunePolicies lists a repository's prune policies, or the organization's if repo is empty.
func (c *Client) ListPrunePolicies(ctx context.Context, org, repo string) ([]PrunePolicy, error) {
	got, err := fetchList[policyReply](ctx, c, policyRequest(http.MethodGet, org, repo, prunePolicies), "policies")
	return convert(got, func(p policyReply) PrunePolicy {
		return PrunePolicy{ID: p.UUID, Method: p.Method, Value: string(p.Value), TagPattern: p.TagPattern, TagPatternMatches: p.matches()}
	}), err
}

// CreatePrunePolicy adds a policy to a repository, or to the organization if repo is empty, and returns its ID.
func (c *Client) CreatePrunePolicy(ctx context.Context, org, repo string, policy PrunePolicy) (string, error) {
	value, _ := json.Marshal(policy.Value)
	if count, err := strconv.ParseInt(policy.Value, 10, 64); err == nil && policy.Method == PruneByTagCount {
		value = strconv.AppendInt(nil, count, 10)
	}
	body := policyBody{Method: policy.Method, Value: value, TagPattern: policy.TagPattern, Matches: policy.TagPatternMatches}
	got, err := fetch[policyID](ctx, c, policyRequest(http.MethodPost, org, repo, prunePolicies).withBody(body))
	return got.UUID, err
}

// DeletePrunePolicy deletes a policy of a repository, or of the organization if repo is empty.
func (c *Client) DeletePrunePolicy(ctx context.Context, org, repo, id string) error {
	return c.deletePolicy(ctx, policyRequest(http.MethodDelete, org, repo, prunePolicies+"{id}", id))
}

// ListImmutabilityPolicies lists a repository's immutability policies, or the organization's if repo is empty.
func (c *Client) ListImmutabilityPolicies(ctx context.Context, org, repo string) ([]ImmutabilityPolicy, error) {
	got, err := fetchList[policyReply](ctx, c, policyRequest(http.MethodGet, org, repo, immutabilityPolicies), "policies")
	return convert(got, func(p policyReply) ImmutabilityPolicy {
		return ImmutabilityPolicy{ID: p.UUID, TagPattern: p.TagPattern, TagPatternMatches: p.matches()}
	}), err
}

// CreateImmutabilityPolicy adds a policy to a repository, or to the organization if repo is empty, and
// returns its ID. The tags that it covers stay immutable after it is deleted.
func (c *Client) CreateImmutabilityPolicy(ctx context.Context, org, repo string, policy ImmutabilityPolicy) (string, error) {
	body := policyBody{TagPattern: policy.TagPattern, Matches: policy.TagPatternMatches}
	got, err := fetch[policyID](ctx, c, policyRequest(http.MethodPost, org, repo, immutabilityPolicies).withBody(body))
	return got.UUID, err
}

// DeleteImmutabilityPolicy deletes a policy of a repository, or of the organization if repo is empty.
func (c *Client) DeleteImmutabilityPolicy(ctx context.Context, org, repo, id string) error {
	return c.deletePolicy(ctx, policyRequest(http.MethodDelete, org, repo, immutabilityPolicies+"{id}", id))
}

func (c *Client) deletePolicy(ctx context.Context, r request) error {
	resp, err := c.do(ctx, r)
	if err != nil {
		return err
	}
	// A Quay without the route reads the path as a nested repository, and answers as for its deletion.
	if resp.StatusCode() == http.StatusNoContent {
		resp.release()
		return r.fail(resp.StatusCode(), ErrNoRoute, noRoute)
	}
	_, err = decode[policyID](ctx, r, resp)
	return err
}
