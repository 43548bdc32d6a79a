package quaytest

import "slices"

// ImageAccess is what an account may do with the images of one repository.
type ImageAccess struct {
	// RepositoryID tells a repository from a deleted one of the same name.
	RepositoryID int
	Pull, Push   bool
}

// ImageAccess says what a user or robot may do in a repository, for a test that stores images beside the simulator.
// An empty account is an anonymous client. Nobody may do anything in a repository that does not exist.
func (q *Quay) ImageAccess(account, org, repo string) ImageAccess {
	q.mu.Lock()
	defer q.mu.Unlock()
	o := q.orgs[org]
	if o == nil || o.repos[repo] == nil {
		return ImageAccess{}
	}
	r := o.repos[repo]
	role := o.levelOn(r, account)
	return ImageAccess{RepositoryID: r.id, Pull: r.public || role >= reader, Push: role >= writer && r.takesPushesFrom(account) && !o.isFull()}
}

// isFull reports whether the images have reached a Reject limit of the organization's quota.
func (o *organization) isFull() bool {
	var bytes int64
	for _, r := range o.repos {
		bytes += r.bytes()
	}
	return o.quota != nil && slices.ContainsFunc(o.quota.limits, func(limit *item[QuotaLimit]) bool {
		return limit.value.Type == "Reject" && bytes >= o.quota.bytes*int64(limit.value.Percent)/100
	})
}
